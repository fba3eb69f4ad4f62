mayfly_test(engine mayfly_engine)
