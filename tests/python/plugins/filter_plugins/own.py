from jinja2 import pass_context


@pass_context
def beside(context, name):
    return context[name]


class FilterModule:
    def filters(self):
        return {
            "same": lambda value, **named: [value, named] if named else value,
            "beside": beside,
            "pick": lambda hostvars, host, name: hostvars[host][name],
            "basename": lambda path: "own",
        }
