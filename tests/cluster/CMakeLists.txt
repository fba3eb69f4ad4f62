mayfly_test(cluster mayfly_cluster)
