{d: d_r2, d_r2: 1}
