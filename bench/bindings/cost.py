"""For bench/bindings.py. A lock is Python's cheapest object to make and use in a `with`."""

import sys
import threading
import timeit

import numpy

import papillon

names: dict[str, object] = dict(zip(("event", "fp", "kernel"), sys.argv[1:]))
names.update(count=papillon.count, region=papillon.region, lock=threading.Lock)


def report(name: str, repeats: int, code: str) -> None:
    print(name, min(timeit.repeat(code, number=repeats, repeat=30, globals=names)) / repeats * 1e6)


report("kernel", 2000, "with count(kernel): pass")
report("call", 2000, "with lock(): pass")
report("region", 2000, "with region('inner'): pass")
report("empty", 200, "with count(event): pass")
report("empty_process", 20, "with count(fp, scope='process'): pass")
for size, n, repeats in (("small", 100, 10), ("large", 600, 1)):
    names["a"] = numpy.random.rand(n, n)
    report(size + "_alone", repeats, "a @ a")
    report(size, repeats, "with count(fp, scope='process'): a @ a")
