"""The stock Django admin, checked in its database."""

from steps import choose, click, fill, press, step

LOG_IN = step(fill("<input.*Username", "admin"), fill("<input.*Password", "tea-kettle-5150"), click("Log in"))


def test_a_user_is_added_to_a_group_found_by_a_filter_and_deleted(admin, play):
    play(
        admin.url,
        [
            LOG_IN,
            step(click("<a.*>Users"), sees=["Site administration"]),
            step(click("(?i)Add user")),
            step(
                fill("<input.*Username", "kim"),
                fill("type=password.*Password:", "long-enough-77"),
                fill("Password confirmation", "long-enough-77"),
                click("Save and continue"),
            ),
            step(
                click("Staff status"),
                choose("<select.*Available groups", "Support"),
                click("Choose selected groups"),
                {"scroll": {"down": True, "pages": 3}},
                sees=["was added successfully", r"options=Administration \| log entry.*; \+\d+ more"],
            ),
            step(click("Today"), click(">Now"), click(">Save$")),
            step(click(">Support"), sees=["was changed successfully"]),
            step(
                click("Select this object.*kim"),
                choose("<select.*Action", "Delete selected users"),
                click("<button.*>(Go|Run)"),
                sees=["1 result", "class=selected />Support"],
                lacks=["user01"],
            ),
            step(click("Yes, I.m sure"), sees=["Are you sure", "User-group relationships: 1"]),
            step(sees=["Successfully deleted 1 user"]),
        ],
    )
    assert admin.column("select action_flag from django_admin_log where object_repr = 'kim' order by id") == [1, 2, 3]
    assert admin.column("select count(*) from auth_user") == [31]


def test_a_group_is_added_in_a_popup_and_lands_in_the_form_behind_it(admin, play):
    play(
        admin.url,
        [
            LOG_IN,
            step(click("<a.*>Users")),
            step(fill("<input.*Search", "user07"), press("Enter")),
            step(click("<a.*>user07"), lacks=["user08"]),
            step(click("Add another group")),
            step(fill("<input.*Name", "Auditors"), fill("<input.*Filter", "view log"), sees=["Add group"]),
            step(click("Choose all"), click(">Save$"), sees=["Can view log entry"], lacks=["Can add log entry"]),
            step(click(">Save$"), sees=["Chosen groups.*Auditors"]),
            step(sees=["was changed successfully"]),
        ],
    )
    granted = """select username || ' ' || codename from auth_user u join auth_user_groups g on user_id = u.id
        join auth_group_permissions using (group_id) join auth_permission p on p.id = permission_id"""
    assert admin.column(granted) == ["user07 view_logentry"]
