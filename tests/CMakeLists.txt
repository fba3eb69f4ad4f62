find_package(GTest REQUIRED)
mayfly_add_folders(.)
