mayfly_test(observe mayfly_observe GTest::gmock)
