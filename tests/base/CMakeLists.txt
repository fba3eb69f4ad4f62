mayfly_test(base mayfly_base)
