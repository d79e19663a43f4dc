// For bench/bindings.py.
#include <algorithm>
#include <chrono>
#include <cstdio>

#include <cblas.h>
#include <papillon.hpp>

template <class Work> static void report(const char *name, int repeats, Work work)
{
    std::chrono::duration<double, std::micro> best{1e30};
    for (int batch = 0; batch < 30; batch++) {
        auto began = std::chrono::steady_clock::now();
        for (int i = 0; i < repeats; i++)
            work();
        best = std::min<decltype(best)>(best, std::chrono::steady_clock::now() - began);
    }
    std::printf("%s %f\n", name, best.count() / repeats);
}

static void report_product(const std::string &name, int n, int repeats, papillon::EventSet &set)
{
    std::vector<double> a(n * n, 0.5), c(n * n);
    auto multiply = [&] {
        cblas_dgemm(CblasColMajor, CblasNoTrans, CblasNoTrans, n, n, n, 1, a.data(), n, a.data(), n,
                    0, c.data(), n);
    };
    report((name + "_alone").c_str(), repeats, multiply);
    report(name.c_str(), repeats, [&] { set.measure(multiply); });
}

int main(int, char **arguments)
try {
    papillon::EventSet thread{arguments[1]}, process({arguments[2]}, papillon::Scope::process);
    papillon::EventSet kernel{arguments[3]};
    report("kernel", 2000, [&] { kernel.measure([] {}); });
    report("region", 2000, [] { papillon::Region region("inner"); });
    report("empty", 200, [&] { thread.measure([] {}); });
    report("empty_process", 20, [&] { process.measure([] {}); });
    report_product("small", 100, 10, process);
    report_product("large", 600, 1, process);
} catch (const std::exception &error) {
    std::fprintf(stderr, "%s\n", error.what());
    return 1;
}
