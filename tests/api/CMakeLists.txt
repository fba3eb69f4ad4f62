mayfly_test(api mayfly_server)
