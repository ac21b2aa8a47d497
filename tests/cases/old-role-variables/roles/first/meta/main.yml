dependencies: [{role: base, vars: {for_dependency: entry, own: dependency}}]
