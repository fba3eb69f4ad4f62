mayfly_test(command mayfly_command)
