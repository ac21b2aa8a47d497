{d: d_dep, d_dep: 1}
