mayfly_test(server mayfly_server GTest::gmock)
