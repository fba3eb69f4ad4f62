mayfly_test(policy mayfly_policy)
