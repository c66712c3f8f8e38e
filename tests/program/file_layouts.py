"""The ways to store a table that the tests of formats go through, and rows of all types."""

import base64
import random
from dataclasses import dataclass, field

TYPES = {
    "id": "int",
    "bo": "boolean",
    "ti": "tinyint",
    "sm": "smallint",
    "it": "int",
    "bi": "bigint",
    "fl": "float",
    "db": "double",
    "d1": "decimal(9,2)",
    "d2": "decimal(38,10)",
    "st": "string",
    "few": "string",
    "vc": "varchar(8)",
    "ch": "char(5)",
    "bn": "binary",
    "dt": "date",
    "ts": "timestamp",
    "ms": "timestamp",
    "ar": "array<int>",
    "mp": "map<string,double>",
    "sr": "struct<a:int,b:string>",
    "deep": "array<struct<k:string,v:array<decimal(5,1)>>>",
    "un": "uniontype<int,string>",
}
NESTED = ("ar", "mp", "sr", "deep", "un")
NOT_STRINGS = tuple(name for name, kind in TYPES.items() if kind != "string")
EDGES = {
    "ti": ["-128", "127"],
    "sm": ["-32768", "32767"],
    "it": ["-2147483648", "2147483647"],
    "bi": ["-9223372036854775808", "9223372036854775807"],
    "fl": ["NaN", "-Infinity", "1.4E-45"],
    "db": ["Infinity", "NaN", "1.7976931348623157E308"],
    "d1": ["-9999999.99", "0", "1000"],
    "d2": ["9" * 28 + "." + "9" * 10, "-0.0000000001", "0"],
    "st": ["", "é中文😀", 'say "hi", it\'s', " padded "],
    "dt": ["0001-01-03", "1500-03-01", "9999-12-31", "1969-12-31"],
    "ts": ["0001-01-03 00:00:00", "1900-01-01 01:02:03.000000001", "9999-12-31 23:59:59.999999999"],
    "ms": ["1000-06-01 01:02:03.004", "1969-12-31 23:59:58.5"],
}


def random_fields(chance, row):
    def word():
        return "".join(chance.choices("abcxyz", k=chance.choice([1, 3, 12, 13, 30])))

    def maybe(text):
        return "\\N" if chance.random() < 0.15 else str(text)

    def some(make, separator):
        return separator.join(make(i) for i in range(chance.randint(2, 4)))

    day = f"{chance.randint(1950, 2050)}-{chance.randint(1, 12):02}-{chance.randint(1, 28):02}"
    second = f"{day} {chance.randrange(24):02}:{chance.randrange(60):02}:07"
    return {
        "bo": chance.choice(["true", "false"]),
        "ti": chance.randint(-3, 3),
        "sm": row // 7,
        # Mostly narrow, which ORC writes as a run with patches.
        "it": chance.randrange(100 if chance.random() < 0.97 else 1 << 30),
        "bi": chance.getrandbits(chance.choice([8, 40, 62])) - 100,
        "fl": chance.randint(-999, 999) / 8,
        "db": chance.randint(-(10**6), 10**6) / 64,
        "d1": chance.randint(-(10**8), 10**8) / 100,
        "d2": f"{chance.getrandbits(80)}.{chance.randrange(1000)}",
        "st": word(),
        "few": chance.choice(["north", "south", "a name that is long"]),
        "vc": word()[:8],
        "ch": word()[:5],
        "bn": base64.b64encode(word().encode()).decode(),
        "dt": day,
        "ts": f"{second}.{chance.randrange(10**9):09}",
        "ms": f"{second}.{chance.randrange(1000):03}",
        "ar": some(lambda _: maybe(chance.randrange(99)), "\2") if row % 9 else "",
        "mp": f"{word()}\3{maybe(row / 4)}" if row % 11 else "",
        "sr": f"{maybe(row)}\2{maybe(word())}",
        "deep": some(
            lambda i: maybe(f"k{i}\3" + maybe(some(lambda j: maybe(j + 0.5), "\4"))), "\2"
        ),
        "un": chance.choice([f"0\2{row}", f"1\2{word()}"]),
    }


def source_text(row_count):
    """The rows as a delimited file. The first have the extremes, and one is all NULL."""
    chance = random.Random(1)
    lines = []
    for row in range(row_count):
        fields = random_fields(chance, row)
        for name in fields:
            if row < len(EDGES.get(name, [])):
                fields[name] = EDGES[name][row]
            elif row == 5 or chance.random() < 0.1:
                fields[name] = "\\N"
        lines.append("\1".join(map(str, [row, *fields.values()])) + "\n")
    return "".join(lines)


def declare(names):
    return ", ".join(f"{name} {TYPES[name]}" for name in names)


@dataclass
class Layout:
    name: str
    clause: str
    settings: dict = field(default_factory=dict)
    properties: dict = field(default_factory=dict)
    without: tuple = ()  # columns that it cannot hold
    hive: str | None = "hive"  # the test-bed's server that has it too
    hive_garbles: tuple = ()  # columns that Hive does not read back from its own files
    hive_reads: bool = True  # its own files, at all
    where: str = "true"  # the rows that it can hold

    @property
    def columns(self):
        return [name for name in TYPES if name not in self.without]

    def create(self, table, location):
        pairs = ", ".join(f"'{key}'='{value}'" for key, value in self.properties.items())
        return (
            f"CREATE EXTERNAL TABLE {table} ({declare(self.columns)}) {self.clause}"
            f" LOCATION '{location}'{f' TBLPROPERTIES ({pairs})' if pairs else ''};\n"
        )

    def configure(self):
        settings = {
            "hive.exec.compress.output": "false",
            "hive.exec.rcfile.use.explicit.header": "true",
            **self.settings,
        }
        return "".join(f"SET {key}={value};\n" for key, value in settings.items())

    @property
    def select(self):
        return f"SELECT {', '.join(self.columns)}"

    def fill(self, table):
        return (
            f"{self.configure()}INSERT INTO {table} {self.select} FROM source WHERE {self.where};\n"
        )


def serde(name, **properties):
    package = "" if name.startswith("org.") else "org.apache.hadoop.hive."
    pairs = ", ".join(f"'{key.replace('_', '.')}'='{value}'" for key, value in properties.items())
    return f"ROW FORMAT SERDE '{package}{name}'" + (
        f" WITH SERDEPROPERTIES ({pairs})" if pairs else ""
    )


def compressed(codec, kind="BLOCK"):
    package = "com.hadoop.compression.lzo" if "Lzo" in codec else "org.apache.hadoop.io.compress"
    return {
        "hive.exec.compress.output": "true",
        "mapreduce.output.fileoutputformat.compress.codec": f"{package}.{codec}Codec",
        "mapreduce.output.fileoutputformat.compress.type": kind,
    }


SEQUENCE = " STORED AS SEQUENCEFILE"
BASE64 = (
    "STORED AS INPUTFORMAT 'org.apache.hadoop.hive.contrib.fileformat.base64.Base64TextInputFormat'"
    " OUTPUTFORMAT 'org.apache.hadoop.hive.contrib.fileformat.base64.Base64TextOutputFormat'"
)
CODECS = {"Default": "hive", "Gzip": "hive", "BZip2": "hive", "Snappy": "hive", "Lz4": "hive"}
CODECS |= {"ZStandard": None, "Lzo": None, "Lzop": None}
ORC_CODECS = ["NONE", "ZLIB", "SNAPPY", "LZO", "LZ4", "ZSTD"]
PARQUET_CODECS = {"UNCOMPRESSED": "hive", "SNAPPY": "hive", "GZIP": "hive", "ZSTD": "hive"}
PARQUET_CODECS |= {"LZ4": None, "LZ4_RAW": None, "LZO": None}
AVRO_CODECS = {
    "null": "hive",
    "deflate": "hive",
    "snappy": "hive",
    "bzip2": "hive",
    "zstandard": "hive",
}
STRINGS_PRESENT = "st IS NOT NULL AND few IS NOT NULL"
LATIN = "st IS NULL OR st NOT LIKE 'é%'"


def thrift(protocol):
    return serde("contrib.serde2.thrift.ThriftSerDe", serialization_format=protocol) + SEQUENCE


LAYOUTS = [
    Layout("text", "STORED AS TEXTFILE"),
    Layout(
        "text_escaped",
        "ROW FORMAT DELIMITED FIELDS TERMINATED BY ',' ESCAPED BY '\\\\' NULL DEFINED AS 'nil'",
    ),
    Layout("text_gb18030", serde("serde2.lazy.LazySimpleSerDe", serialization_encoding="GB18030")),
    Layout("text_utf16", serde("serde2.lazy.LazySimpleSerDe", serialization_encoding="UTF-16")),
    Layout(
        "text_utf32",
        serde("serde2.lazy.LazySimpleSerDe", serialization_encoding="UTF-32LE"),
        hive=None,
    ),
    Layout(
        "text_latin",
        serde("serde2.lazy.LazySimpleSerDe", serialization_encoding="ISO-8859-1"),
        where=LATIN,
    ),
    *(
        Layout(f"text_{codec.lower()}", "", compressed(codec), hive=hive)
        for codec, hive in CODECS.items()
    ),
    Layout("base64", BASE64, hive="hive3"),
    Layout("sequence", SEQUENCE),
    Layout("sequence_record", SEQUENCE, compressed("Default", "RECORD")),
    Layout("sequence_record_snappy", SEQUENCE, compressed("Snappy", "RECORD")),
    *(
        Layout(f"sequence_{codec.lower()}", SEQUENCE, compressed(codec), hive=hive)
        for codec, hive in CODECS.items()
    ),
    Layout("lazy_binary", serde("serde2.lazybinary.LazyBinarySerDe") + SEQUENCE),
    Layout(
        "sortable",
        serde("serde2.binarysortable.BinarySortableSerDe") + SEQUENCE,
        hive_garbles=("ch",),
    ),
    Layout(
        "sortable_down",
        serde(
            "serde2.binarysortable.BinarySortableSerDe",
            serialization_sort_order="-+" * 12,
            serialization_sort_order_null="aazz" * 6,
        )
        + SEQUENCE,
        hive_garbles=("ch",),
    ),
    Layout("rc", "STORED AS RCFILE"),
    Layout("rc_old", "STORED AS RCFILE", {"hive.exec.rcfile.use.explicit.header": "false"}),
    Layout("rc_text", serde("serde2.columnar.ColumnarSerDe") + " STORED AS RCFILE"),
    *(
        Layout(
            f"rc_{codec.lower()}",
            "STORED AS RCFILE",
            compressed(codec),
            hive=hive,
            hive_reads=codec != "BZip2",
        )
        for codec, hive in CODECS.items()
    ),
    *(
        Layout(
            f"orc_{codec.lower()}",
            "STORED AS ORC",
            properties={"orc.compress": codec, "orc.row.index.stride": 1000},
        )
        for codec in ORC_CODECS
    ),
    Layout("orc_old", "STORED AS ORC", properties={"orc.write.format": "0.11"}),
    Layout("orc_hive3", "STORED AS ORC", hive="hive3", where="id > 3"),
    *(
        Layout(
            f"parquet_{codec.lower()}",
            "STORED AS PARQUET",
            properties={"parquet.compression": codec},
            without=("un",),
            hive=hive,
        )
        for codec, hive in PARQUET_CODECS.items()
    ),
    Layout(
        "parquet_second",
        "STORED AS PARQUET",
        properties={"parquet.writer.version": "v2", "parquet.enable.dictionary": "false"},
        without=("un",),
    ),
    *(
        Layout(
            f"avro_{codec}",
            "STORED AS AVRO",
            {"hive.exec.compress.output": "true", "avro.output.codec": codec},
            without=("ts",),
            hive=hive,
        )
        for codec, hive in AVRO_CODECS.items()
    ),
    Layout("json", "STORED AS JSONFILE", hive_garbles=("d2", "un")),
    Layout("json_hcatalog", serde("org.apache.hive.hcatalog.data.JsonSerDe"), hive=None),
    Layout("json_openx", serde("org.openx.data.jsonserde.JsonSerDe") + SEQUENCE, hive=None),
    Layout("csv", serde("serde2.OpenCSVSerde"), without=NOT_STRINGS, where=STRINGS_PRESENT),
    Layout(
        "csv_tabs",
        serde("serde2.OpenCSVSerde", separatorChar="\\t", quoteChar="\\'", escapeChar="\\\\"),
        without=NOT_STRINGS,
        where=STRINGS_PRESENT,
    ),
    Layout(
        "multi", serde("serde2.MultiDelimitSerDe", field_delim="<|>"), hive_garbles=("bn", "un")
    ),
    Layout(
        "regex",
        serde(
            "contrib.serde2.RegexSerDe", input_regex="(.*);(.*)", output_format_string="%1$s;%2$s"
        ),
        without=NOT_STRINGS,
        hive="hive3",
        where=STRINGS_PRESENT,
    ),
    Layout(
        "thrift",
        thrift("com.facebook.thrift.protocol.TBinaryProtocol"),
        without=("ar", "mp", "deep", "un"),
        hive=None,
    ),
    Layout(
        "thrift_compact",
        thrift("org.apache.thrift.protocol.TCompactProtocol"),
        without=("ar", "mp", "deep", "un"),
        hive=None,
    ),
]


def create_source(location):
    return f"CREATE EXTERNAL TABLE source ({declare(TYPES)}) LOCATION '{location}';\n"


def sections(lines):
    """Parts what a script printed at the lines "@NAME", and sorts the rows of each part."""
    parts = {}
    for line in lines:
        if line.startswith("@"):
            rows = parts[line[1:]] = []
        else:
            rows.append(line)
    return {name: sorted(rows) for name, rows in parts.items()}
