"""A seeded generator of typed expressions, over a table of awkward values.

It stays clear of what docs/differences.md lists, so Hive and Osmia must agree on all that it makes.
"""

import random
import re

# For each kind of value: its types, each with the values of a column. The last row is all NULL.
COLUMNS = {
    "int": {
        "tinyint": ["0", "1", "-1", "127", "-128", "7", "12"],
        "smallint": ["3", "0", "-32768", "32767", "-5", "100", "2"],
        "int": ["1", "-7", "2147483647", "-2147483648", "0", "65536", "19"],
    },
    "long": {
        "bigint": [
            "5",
            "-1",
            "9223372036854775807",
            "-9223372036854775808",
            "4294967296",
            "0",
            "31",
        ]
    },
    "decimal": {
        "decimal(5,2)": ["1.50", "-0.05", "999.99", "-999.99", "0", "2.5", "12.35"],
        "decimal(18,6)": ["0.000001", "3", "-2.5", "123456789012.654321", "-1", "0", "0.5"],
    },
    "real": {
        "float": ["1.5", "-0.25", "0", "3.4e10", "0.1", "-2.5", "100"],
        "double": ["2.5", "0.1", "-1e-5", "12345.678", "0", "-3.5", "1e10"],
    },
    "string": {
        "string": ["Hello World", "12", " 3.5 ", "", "2020-02-29", "a,b,,c", "true"],
        "varchar(8)": ["abc", "-0", "1e2", "héllo", "%_", "007", " x "],
    },
    "char": {"char(5)": ["ab", "12", "", "ABCDE", " a", "1.5", "b"]},
    "boolean": {"boolean": ["true", "false", "true", "false", "false", "true", "true"]},
    "date": {
        "date": [
            *("2020-02-29", "1999-12-31", "1970-01-01", "2021-01-31"),
            *("2038-01-19", "2000-03-01", "2016-01-03"),
        ]
    },
    "timestamp": {
        "timestamp": [
            *("2020-02-29 23:59:59.999", "1970-01-01 00:00:00", "1999-12-31 12:30:00.5"),
            *("2021-03-14 02:30:00", "2001-09-09 01:46:40.123456789", "2016-01-03 00:00:01"),
            "1985-07-20 09:30:11",
        ]
    },
}
LITERALS = {
    "int": ["0", "1", "2", "(-3)", "10", "100Y", "300S", "2147483647"],
    "long": ["1L", "(-2L)", "5000000000"],
    "decimal": ["0.5", "1.25", "(-2.50)", "100.001", "0.0"],
    "real": ["1.5D", "(-0.1D)", "1e3", "cast(2.5 AS float)"],
    "string": ["'a'", "''", "'12'", "'l'", "' '", "'-1.5'", "'2021-06-15'", "','"],
    "boolean": ["true", "false"],
    "date": ["DATE '2020-01-31'", "DATE '2000-02-29'"],
    "timestamp": ["TIMESTAMP '2020-01-31 10:00:00'"],
    "small": ["0", "1", "2", "3", "5", "(-1)", "(-2)"],
    "count": ["1", "2", "3", "6"],
    "times": ["*", "+", "-"],
    "compare": ["=", "<>", "<", "<=", ">", ">=", "<=>"],
    "strictly": ["=", "<>", "<", ">="],
    "narrow": ["tinyint", "smallint", "int"],
    "fixed": ["decimal(10,0)", "decimal(4,1)", "decimal(18,8)", "decimal(20,3)"],
    "like": ["'%l%'", "'_2'", "'a%'", "'%'", "'\\\\%%'"],
    "regex": ["'[a-z]+'", "'^\\\\d'", "'l{2}|,'", "'(\\\\w)\\\\s'", "'.$'"],
    "pattern": ["'yyyy/MM/dd'", "'HH.mm:ss.SSS'", "'EEE, d MMM yy'", "'D hh a'"],
    "unit": ["DAY", "MONTH", "YEAR"],
    "period": ["'MM'", "'YY'", "'Q'"],
    "zone": ["'America/Los_Angeles'", "'Asia/Kolkata'", "'GMT+3'"],
}
UNIONS = {
    "whole": ["int", "long"],
    "exact": ["int", "decimal"],
    "number": ["int", "long", "decimal", "real"],
    "text": ["string", "string", "char"],
    "moment": ["date", "timestamp"],
    "any": ["int", "long", "decimal", "real", "string", "boolean", "date", "timestamp"],
}
CHOICES = (
    "if(<boolean>, <{0}>, <{0}>); coalesce(<{0}>, <{0}>); greatest(<{0}>, <{0}>);"
    " CASE WHEN <boolean> THEN <{0}> END; least(<{0}>, <{0}>); array(<{0}>, <{0}>)[<int> & 1]"
)
# For each kind, the expressions that give it.
# Text is trimmed before it becomes an integer, since Hive's answer for spaces depends on its plan.
FORMS = {
    "int": """<int> <times> <int>; <int> % <int>; - <int>; ~ <int>; <int> & <int>; <int> ^ <int>;
        cast(<number> AS <narrow>); cast(trim(<text>) AS <narrow>); cast(<boolean> AS <narrow>);
        length(<text>); octet_length(<string>); instr(<string>, <string>); ascii(<string>);
        locate(<string>, <string>, <small>); find_in_set(<string>, <string>); hash(<any>, <text>);
        levenshtein(<string>, <string>); year(<moment>); month(<moment>); day(<moment>);
        quarter(<moment>); weekofyear(<moment>); dayofweek(<moment>); hour(<timestamp>);
        second(<timestamp>); datediff(<moment>, <moment>); size(split(<string>, <regex>));
        shiftleft(<int>, <small>); shiftrightunsigned(<int>, <small>);
        field(<int>, <int>, <int>)""",
    "long": """<long> <times> <whole>; <long> % <whole>; <long> DIV <whole>; <long> | <whole>;
        cast(<number> AS bigint); cast(trim(<text>) AS bigint); floor(<real>); ceil(<real>);
        crc32(<string>); shiftright(<long>, <small>); unix_timestamp(<moment>); abs(<long>);
        nullif(<long>, <whole>)""",
    "decimal": """<decimal> <times> <exact>; <decimal> / <exact>; <decimal> % <exact>; - <decimal>;
        cast(<number> AS <fixed>); cast(<text> AS <fixed>); round(<decimal>, <small>);
        bround(<decimal>, <small>); floor(<decimal>); ceil(<decimal>); abs(<decimal>);
        sign(<decimal>); pmod(<decimal>, <decimal>); coalesce(<decimal>, <whole>)""",
    "real": """<real> <times> <number>; <real> / <number>; <whole> / <whole>; <string> + <int>;
        cast(<number> AS double); cast(<number> AS float); cast(<text> AS double); abs(<real>);
        round(<real>, <small>); bround(<real>); sqrt(<number>); sign(<real>); pow(<real>, <small>);
        months_between(<moment>, <moment>); - <real>; if(<boolean>, <real>, <exact>)""",
    "string": """concat(<text>, <string>); concat_ws(<string>, <string>, <text>); upper(<string>);
        lower(<string>); initcap(<string>); trim(<text>); ltrim(<string>); reverse(<string>);
        substr(<text>, <small>); substr(<string>, <small>, <small>); repeat(<string>, <small>);
        lpad(<string>, <count>, <string>); rpad(<string>, <count>, <string>); hex(<whole>);
        replace(<string>, <string>, <string>); translate(<string>, <string>, <string>);
        regexp_replace(<string>, <regex>, 'x'); regexp_extract(<string>, <regex>, 0);
        cast(<exact> AS string); cast(<long> AS string); cast(<moment> AS string);
        cast(<boolean> AS string); cast(<exact> AS varchar(4)); cast(<char> AS string);
        date_format(<moment>, <pattern>); last_day(<moment>); add_months(<moment>, <small>);
        trunc(<moment>, <period>); next_day(<moment>, 'TU'); format_number(<exact>, <count>);
        conv(concat(<string>, '1'), 10, 16); bin(<whole>); md5(<string>);
        base64(cast(<string> AS binary));
        substring_index(<string>, ',', <small>); mask(<string>); elt(<count>, <string>, <string>);
        split(<string>, ',')[<count>]; chr(<int> % 100 + 200); quote(<string>);
        nullif(<string>, <string>)""",
    "char": "cast(<string> AS char(3)); cast(<int> AS char(6)); upper(<char>)",
    "boolean": """<number> <compare> <number>; <text> <compare> <text>; <int> <strictly> <string>;
        <moment> <compare> <moment>; <boolean> <compare> <boolean>; <boolean> AND <boolean>;
        <boolean> OR <boolean>; NOT <boolean>; <any> IS NULL; <boolean> IS NOT TRUE;
        <exact> BETWEEN <exact> AND <exact>; <int> IN (<int>, <int>, 1); <string> LIKE <like>;
        <string> NOT IN (<string>, 'a'); <string> RLIKE <regex>; cast(<number> AS boolean);
        cast(<string> AS boolean)""",
    "date": """date_add(<moment>, <small>); date_sub(<moment>, <small>); to_date(<moment>);
        cast(<timestamp> AS date); cast(<string> AS date); <date> + INTERVAL '13' MONTH""",
    "timestamp": """cast(<date> AS timestamp); cast(<string> AS timestamp);
        <timestamp> + INTERVAL '3' <unit>; <moment> - INTERVAL '1 2:03:04.5' DAY TO SECOND;
        from_utc_timestamp(<timestamp>, <zone>); to_utc_timestamp(<timestamp>, <zone>);
        floor_hour(<timestamp>)""",
}
HOLE = re.compile(r"<([a-z]+)>")


def column_name(kind):
    return "c_" + re.sub(r"\W", "", kind)


def table_definition(folder):
    """Writes the table's rows into the folder, and returns the statement that defines it."""
    columns = {kind: values for types in COLUMNS.values() for kind, values in types.items()}
    rows = [*zip(*columns.values(), strict=True), ["\\N"] * len(columns)]
    folder.mkdir()
    lines = ("\x01".join([str(number), *row]) + "\n" for number, row in enumerate(rows))
    (folder / "rows").write_text("".join(lines), "utf-8")
    fields = ", ".join(f"{column_name(kind)} {kind}" for kind in columns)
    return f"CREATE TEMPORARY EXTERNAL TABLE awkward (n int, {fields}) LOCATION 'file://{folder}'"


class Expressions:
    def __init__(self, seed):
        self.random = random.Random(seed)

    def of(self, kind, depth):
        kind = self.random.choice(UNIONS.get(kind, [kind]))
        if kind not in COLUMNS or (not depth and kind in LITERALS and self.random.random() < 0.2):
            return self.random.choice(LITERALS[kind])
        if not depth:
            return column_name(self.random.choice(list(COLUMNS[kind])))
        forms = CHOICES.format(kind) if self.random.random() < 0.12 else FORMS[kind]
        form = self.random.choice(forms.split(";")).strip()
        return f"({HOLE.sub(lambda hole: self.of(hole[1], self.random.randrange(depth)), form)})"

    def take(self, count):
        return [self.of("any", self.random.randint(1, 3)) for _ in range(count)]
