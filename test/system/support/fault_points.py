"""Makes a test build fail at one of its named points; src/util/fault.h describes them."""

READY = "database system is ready to accept connections"


def arm(cluster, point, fault):
    if fault == "crash":
        cluster.expect_crash()
    staged = cluster.write_file("fault", fault)
    return staged.rename(cluster.directory / f"data/harness_fault.{point}")
