"""Arithmetic, lists and calls: the interpreter's own loop."""


def queens(size: int, placed: list[int]) -> int:
    if len(placed) == size:
        return 1
    return sum(queens(size, placed + [column]) for column in range(size)
               if all(column != other and abs(column - other) != len(placed) - row
                      for row, other in enumerate(placed)))


def escape_time(x: float, y: float) -> int:
    a = b = 0.0
    for step in range(60):
        a, b = a * a - b * b + x, 2 * a * b + y
        if a * a + b * b > 4:
            return step
    return 60


print(queens(9, []))
print(sum(escape_time(x / 100, y / 100) for x in range(-200, 100) for y in range(-120, 120)))
