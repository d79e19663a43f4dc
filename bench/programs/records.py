"""Objects, dictionaries, strings and the standard library."""

import heapq
import json
import re
from collections import Counter


class Order:
    def __init__(self, number: int) -> None:
        self.name = f"customer-{number * 7919 % 1013}"
        self.items = [{"price": (number + i) % 97 / 4, "count": i} for i in range(number % 5)]

    def total(self) -> float:
        return sum(item["price"] * item["count"] for item in self.items)


spent: Counter[str] = Counter()
largest: list[tuple[float, str]] = []
for number in range(50000):
    order = Order(number)
    text = json.dumps(vars(order))
    spent[json.loads(text)["name"].upper()] += len(re.findall(r"\d+\.\d+", text))
    heapq.heappush(largest, (-order.total(), order.name))
print(spent.most_common(3), sorted(largest)[:3])
