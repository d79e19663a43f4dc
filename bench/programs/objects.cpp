// Virtual calls, function objects and the standard containers. The benchmark runs this program,
// and also times the compiler on it.
#include <algorithm>
#include <cstdio>
#include <functional>
#include <map>
#include <memory>
#include <random>
#include <string>
#include <unordered_map>
#include <vector>

struct Node {
    virtual ~Node() = default;
    virtual double value(double x) const = 0;
};
using Tree = std::unique_ptr<Node>;

struct Constant : Node {
    double number;
    explicit Constant(double n) : number(n)
    {
    }
    double value(double) const override
    {
        return number;
    }
};

struct Variable : Node {
    double value(double x) const override
    {
        return x;
    }
};

template <class Operation> struct Binary : Node {
    Tree left, right;
    Binary(Tree l, Tree r) : left(std::move(l)), right(std::move(r))
    {
    }
    double value(double x) const override
    {
        return Operation()(left->value(x), right->value(x));
    }
};

static std::minstd_rand numbers;

static Tree grow(int depth)
{
    if (depth == 0 && numbers() % 2)
        return std::make_unique<Variable>();
    if (depth == 0)
        return std::make_unique<Constant>(numbers() % 9 * 0.1);
    Tree left = grow(depth - 1), right = grow(depth - 1);
    if (numbers() % 2)
        return std::make_unique<Binary<std::plus<>>>(std::move(left), std::move(right));
    return std::make_unique<Binary<std::multiplies<>>>(std::move(left), std::move(right));
}

int main()
{
    Tree tree = grow(6);
    std::map<std::string, double> by_name;
    std::unordered_map<unsigned, std::vector<double>> by_number;
    std::function<double(double)> damp = [](double x) { return x / (1 + x); };
    for (unsigned i = 0; i < 400000; i++) {
        double y = damp(tree->value(i % 100 * 0.01));
        by_name["sample number " + std::to_string(numbers() % 2000)] += y;
        by_number[numbers() % 5000].push_back(y);
    }
    double sum = 0;
    for (auto &entry : by_number) {
        std::sort(entry.second.begin(), entry.second.end());
        sum += entry.second[entry.second.size() / 2];
    }
    std::printf("%.6f %.6f\n", sum, by_name.begin()->second);
}
