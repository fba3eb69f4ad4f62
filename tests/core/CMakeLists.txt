mayfly_test(core mayfly_core)
