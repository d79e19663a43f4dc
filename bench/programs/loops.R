# Arithmetic, vectors and calls: the interpreter's own loop.
collatz <- function(n) {
  steps <- 0
  while (n > 1) {
    n <- if (n %% 2 == 0) n / 2 else 3 * n + 1
    steps <- steps + 1
  }
  steps
}
fib <- function(n) if (n < 2) n else fib(n - 1) + fib(n - 2)
sieve <- rep(TRUE, 1e6)
for (i in 2:1000) if (sieve[i]) for (j in seq(i * i, 1e6, by = i)) sieve[j] <- FALSE
cat(max(vapply(1:20000, collatz, 0)), fib(26), sum(sieve), "\n")
