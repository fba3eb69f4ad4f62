mayfly_test(resp mayfly_resp)
