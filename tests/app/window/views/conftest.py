from support.desk_fixtures import desk, make_desk  # noqa: F401
