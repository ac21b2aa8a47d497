class FilterModule:
    def filters(self):
        return {
            "unchanged": lambda value: value,
            "doubled": lambda numbers: (number * 2 for number in numbers),
            "nested": lambda numbers: {"doubled": list(map(lambda number: number * 2, numbers))},
            "names": lambda mapping: mapping.keys(),
            "second": lambda first, second: second,
        }
