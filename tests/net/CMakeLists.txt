mayfly_test(net mayfly_net OpenSSL::Crypto)
