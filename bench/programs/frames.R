# Data frames, strings and models.
set.seed(1)
n <- 40000
d <- data.frame(x = runif(n), z = rnorm(n), g = sprintf("group%03d", sample(200, n, TRUE)))
d$y <- 2 * d$x - d$z + rnorm(n)
slopes <- sapply(split(d, d$g), function(part) coef(lm(y ~ x + z, part))[["x"]])
means <- merge(aggregate(y ~ g, d, mean), data.frame(g = names(slopes), slopes))
fit <- glm(y > 1 ~ x + z, binomial, d)
cat(round(c(cor(means$y, means$slopes), coef(fit)), 4), sum(nchar(gsub("0+", "", d$g))), "\n")
