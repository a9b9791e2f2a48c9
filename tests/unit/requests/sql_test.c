#include "agent/kinds/requests/sql_text.h"
#include "tests/support/test.h"

static void assert_normal(const char *text, bool is_mysql, const char *expected)
{
    struct writer out = {0};
    sql_text_normalize(&out, (struct sql){text, is_mysql});
    assert_string_equal(writer_as_text(&out), expected);
    writer_free(&out);
}

TEST(runs_of_one_query_share_a_form)
{
    static const char *const rows[][2] = {
        {"select  *\n from t1 where id = 42 -- why\n", "select * from t1 where id = ?"},
        {"/* tag 7 */ SELECT 'it''s', 1.5e-3, .5, 0xff, N'x'", "SELECT ?, ?, ?, ?, ?"},
        {"select \"a 1\".b2 from [t3] where c in (1, 2, 'x')",
         "select \"a 1\".b2 from [t3] where c in (?)"},
        {"where a IN (@p0, @p1) and b in (select 1)", "where a IN (?) and b in (select ?)"},
        {"select $1::int, $tag$a $$ 'b$tag$, E'\\'', :name", "select $1::int, ?, ?, :name"},
        {"select 'c:\\', 2", "select ?, ?"},
        {"select 'never ends", "select ?"},
    };
    for (size_t i = 0; i < COUNT_OF(rows); i++)
        assert_normal(rows[i][0], false, rows[i][1]);
    assert_normal("select `a 1`, \"text\", 'it\\'s', 2", true, "select `a 1`, ?, ?, ?");
}

static struct sql_secrets assert_redacted(const char *text, const char *expected)
{
    struct secret_names rules;
    assert_true(secret_names_load(&rules, (struct reader){0}, (struct reader){0}));
    struct sql_secrets secrets;
    struct writer out = {0};
    sql_text_redact(&out, (struct sql){.text = text}, &rules, &secrets);
    assert_string_equal(writer_as_text(&out), expected ? expected : text);
    writer_free(&out);
    secret_names_free(&rules);
    return secrets;
}

TEST(a_literal_for_a_secret_column_is_redacted_and_no_other)
{
    static const char *const rows[][2] = {
        {"select 1 from u where password = 'a' and name = 'b'",
         "select 1 from u where password = <redacted> and name = 'b'"},
        {"update u set \"PasswordHash\" = crypt('a', 'salt'), age = 3",
         "update u set \"PasswordHash\" = crypt(<redacted>, <redacted>), age = 3"},
        {"select 1 from u where 'a' = u.api_key", "select 1 from u where <redacted> = u.api_key"},
        {"insert into u (name, token) values ('a', 'b'), ('c', 'd'); select 'e'",
         "insert into u (name, token) values ('a', <redacted>), ('c', <redacted>); select 'e'"},
        {"insert into u (name, secret) select 'a', 'b'",
         "insert into u (name, secret) select <redacted>, <redacted>"},
        {"create user a identified by 'b'", "create user a identified by <redacted>"},
        {"select 'a' from u where name = 'b'", NULL},
    };
    for (size_t i = 0; i < COUNT_OF(rows); i++) {
        struct sql_secrets secrets = assert_redacted(rows[i][0], rows[i][1]);
        sql_secrets_free(&secrets);
    }
}

TEST(a_parameter_is_as_secret_as_its_column)
{
    static const char *const rows[][3] = {
        {"INSERT INTO \"Users\" (\"Name\", \"Password\") VALUES (@p0, @p1)", "@p0", "P1"},
        {"MERGE [U] USING (VALUES (@p0, @p1, 0)) AS i ([Name], [Password], _Position) ON 1=0", "p0",
         "@p1"},
        {"update u set name = $1, password = $2", "", ""},
        {"update u set name = ?, password = ?", "", ""},
    };
    for (size_t i = 0; i < COUNT_OF(rows); i++) {
        struct sql_secrets secrets = assert_redacted(rows[i][0], NULL);
        assert_false(sql_secrets_cover(&secrets, rows[i][1], 1));
        assert_true(sql_secrets_cover(&secrets, rows[i][2], 2));
        sql_secrets_free(&secrets);
    }
}

TEST(a_parameter_that_was_cut_from_the_text_is_taken_for_secret)
{
    struct sql_secrets secrets = assert_redacted("update u set name = @p0, pa...", NULL);
    assert_false(sql_secrets_cover(&secrets, "p0", 1));
    assert_true(sql_secrets_cover(&secrets, "p1", 2));
    sql_secrets_free(&secrets);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(runs_of_one_query_share_a_form),
        cmocka_unit_test(a_literal_for_a_secret_column_is_redacted_and_no_other),
        cmocka_unit_test(a_parameter_is_as_secret_as_its_column),
        cmocka_unit_test(a_parameter_that_was_cut_from_the_text_is_taken_for_secret),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
