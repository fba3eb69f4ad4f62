mayfly_test(router mayfly_policy)
