{v: v_dep, v_dep: 1}
