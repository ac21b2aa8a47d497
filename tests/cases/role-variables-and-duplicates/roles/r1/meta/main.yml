dependencies: [{role: dep, p: 1}, dep]
