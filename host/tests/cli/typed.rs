//! Parquet and Arrow IPC.

use std::sync::Arc;

use arrow_array::{
    ArrayRef, Float64Array, Int32Array, Int64Array, RecordBatch, RunArray, StringArray,
};
use arrow_ipc::writer::{FileWriter, StreamWriter};
use parquet::arrow::ArrowWriter;
use parquet::file::properties::WriterProperties;

use crate::support::{Shell, exact_dot, exact_sum, fixture, pipe, scattered};

/// Each has the columns city, x and y.
pub const TABLES: [&str; 14] = [
    "pandas.parquet",
    "pandas.feather",
    "polars.parquet",
    "polars.arrow",
    "polars.arrows",
    "pyarrow.arrows",
    "older.arrows",
    "runs.arrow",
    "zstd.arrow",
    "brotli.parquet",
    "gzip.parquet",
    "lz4.parquet",
    "version2.parquet",
    "checksums.parquet",
];

pub const SUMS: &str = "column,sum\nx,131.0\ny,7.0";

pub fn typed(name: &str) -> Vec<u8> {
    fixture(&format!("typed/{name}"))
}

fn in_both_forms(name: &str) -> [Vec<u8>; 2] {
    ["parquet", "arrows"].map(|form| typed(&format!("{name}.{form}")))
}

/// As Parquet, an Arrow file and an Arrow stream, in parts that are longer than a chunk and end
/// in the middle of a byte of the nulls' bitmap.
fn written<const N: usize>(columns: [(&str, ArrayRef); N]) -> [Vec<u8>; 3] {
    const PART: usize = 40_003;
    let table = RecordBatch::try_from_iter(columns).unwrap();
    let (schema, rows) = (table.schema(), table.num_rows());
    let groups = WriterProperties::builder().set_max_row_group_row_count(Some(PART)).build();
    let mut parquet = ArrowWriter::try_new(Vec::new(), schema.clone(), Some(groups)).unwrap();
    let mut file = FileWriter::try_new(Vec::new(), &schema).unwrap();
    let mut stream = StreamWriter::try_new(Vec::new(), &schema).unwrap();
    for start in (0..rows).step_by(PART) {
        let part = table.slice(start, PART.min(rows - start));
        parquet.write(&part).unwrap();
        file.write(&part).unwrap();
        stream.write(&part).unwrap();
    }
    [parquet.into_inner().unwrap(), file.into_inner().unwrap(), stream.into_inner().unwrap()]
}

#[test]
fn what_pandas_polars_and_pyarrow_write_is_read_from_a_file_or_a_pipe() {
    let shell = Shell::new();
    for name in TABLES {
        shell.write("table", typed(name));
        shell.run("sum table").prints(SUMS).says(&["ignored text column \"city\""]);
        shell.pipe("dot -c Y -c 2", typed(name)).prints("618.0").is_quiet();
    }
    pipe("sum", typed("pandas.parquet"))
        .says(&["ignored non-numeric column \"__index_level_0__\""]);
    pipe("sum -c x", typed("empty.parquet")).prints("0.0").says(&["no rows"]);
}

#[test]
fn files_of_several_kinds_are_one_input() {
    let shell = Shell::with(&[("text", "y,x\n1000,2000\n")]);
    for name in ["empty.parquet", "pandas.feather", "polars.parquet", "pandas.csv.gz"] {
        shell.write(name, typed(name));
    }
    shell
        .run("sum empty.parquet pandas.feather text polars.parquet pandas.csv.gz")
        .prints("column,sum\nx,2393.0\ny,1021.0");
}

#[test]
fn every_numeric_type_is_read_around_a_null() {
    let sums = [
        ("i1", "-125.0"),
        ("i2", "-32765.0"),
        ("i4", "-2147483645.0"),
        ("u1", "257.0"),
        ("u2", "65537.0"),
        ("u4", "4294967297.0"),
        ("f8", "2049.0"),
        ("coded", "42.0"),
        ("text", "0.30000000000000004"),
    ];
    for file in in_both_forms("numbers") {
        for (name, sum) in sums {
            pipe(&format!("sum -c {name} --skip-missing"), &file).prints(sum).says(&["1 missing"]);
        }
        for name in ["i4", "d128", "coded", "text"] {
            let place = format!("(\"{name}\"): null");
            pipe(&format!("sum -c {name}"), &file).refuses(&["row 2", &place, "--skip-missing"]);
        }
        pipe("sum -c none --skip-missing", &file).prints("0.0").says(&["3 missing"]);
        pipe("sum -c u1 --missing 255 --skip-missing", &file).prints("2.0").says(&["2 missing"]);
    }
}

#[test]
fn the_format_is_the_widest_of_the_columns_read() {
    for file in in_both_forms("numbers") {
        for (columns, format) in [("f2", "f16"), ("f2 -c f4", "f32"), ("f4 -c i1", "f64")] {
            let outcome = pipe(&format!("sum -c {columns} --skip-missing --json"), &file);
            assert_eq!(outcome.json()["results"][0]["format"], format);
        }
        pipe("sum -c f2 --skip-missing", &file).prints("2048.0");
        pipe("dot -c f2 -c f4 --skip-missing", &file).prints("4194305.0").says(&["1 pair"]);
    }
}

#[test]
fn integers_and_decimals_are_never_rounded_silently() {
    for file in in_both_forms("numbers") {
        let sum = |args: &str| pipe(&format!("sum --skip-missing -c {args}"), &file);
        sum("i8 --on model").refuses(&[
            "row 1",
            "-9223372036854775807",
            "--as decimal",
            "--as f64",
        ]);
        sum("u8 --to decimal").prints("18446744073709551617");
        sum("u8 --as f64").prints("1.8446744073709552e19").says(&["1 value changed"]);
        for name in ["d32", "d64", "d128"] {
            sum(&format!("{name} --as f64"))
                .prints(&format!("{:?}", -0.1 + 1.3))
                .says(&["2 decimals changed", "--as decimal"]);
        }
        sum("d256 --as f64").prints("1e60");
        sum("d256 --as f32").refuses(&["00.01 is too large for f32"]);
        sum("d128 --as f64 --missing -0.1").prints("1.3").says(&["2 missing"]);
    }
}

#[test]
fn decimals_are_exact_unless_something_needs_a_binary_format() {
    let shell = Shell::with(&[("text", "d64\n0.5\n")]);
    for file in in_both_forms("numbers") {
        shell.write("table", file);
        let run = |args: &str| shell.run(&format!("{args} --skip-missing"));
        run("sum table -c d32 -c d64 -c d128 -c u8")
            .prints("column,sum\nd32,1.2\nd64,1.2\nd128,1.2\nu8,18446744073709551617");
        run("sum table -c d256").prints(&format!("1{}1.31", "0".repeat(59)));
        run("dot table -c d128 -c coded").prints("-1.4");
        run("dot table table -c d32 -c d64").prints("1.7");
        for args in ["sum table -c f8", "sum table --contract fold"] {
            run(&format!("{args} -c d64"))
                .says(&["2 decimals changed in rounding to f64"])
                .output();
        }
        for args in ["sum table text", "sum text table", "dot table text"] {
            run(&format!("{args} -c d64")).refuses(&["decimal", "f64", "choose with --as"]);
        }
        run("sum table -c d64 --on model").refuses(&["only binary formats", "--as f64"]);
        run("sum table text -c d64 --as decimal").prints("1.7");
        run("sum table -c i8 -c f2 -c text --as decimal")
            .prints("column,sum\ni8,-9223372036854775805\nf2,2049\ntext,0.3")
            .says(&["binary floats"]);
    }
}

#[test]
fn keys_are_spelt_as_text_would_have_them() {
    let keys = [
        ("large", "a", "b"),
        ("bytes", "a", "\\xFC"),
        ("uuid", "00000000000000000000000000000001", "000000000000000000000000000000ff"),
        ("flag", "true", "false"),
        ("id", "9223372036854775807", "9223372036854775806"),
        ("level", "0.1", "0.0"),
        ("price", "2.50", "-0.05"),
        ("day", "2024-02-29", "1969-12-31"),
        ("time", "12:30:00", "12:30:00.250"),
        ("local", "2024-02-29 12:30:00", "2024-03-01 12:30:00.250"),
        ("zoned", "2024-02-29 12:30:00+00:00", "2024-03-01 12:30:00.250+00:00"),
    ];
    for file in in_both_forms("keys") {
        for (name, a, b) in keys {
            let json = pipe(&format!("sum -c x --by {name} --json"), &file).json();
            let results = json["results"].as_array().unwrap().iter();
            let groups: Vec<_> = results.map(|it| [&it["group"], &it["value"]]).collect();
            assert_eq!(groups, [[a, "4001.0"], [b, "20.0"], ["", "300.0"]]);
        }
        pipe("sum -c x --by list", &file).refuses(&["\"list\"", "not keys"]);
    }
    let shell = Shell::with(&[("text", "x,city\n0.5,Köln\n")]);
    for name in TABLES {
        shell
            .pipe("sum - text -c x --by city", typed(name))
            .prints("city,column,sum\nOslo,x,101.0\nKöln,x,30.5");
    }
}

#[test]
fn groups_of_long_files_are_those_of_the_same_rows_in_text() {
    let x = scattered(3, 90_000);
    let rows = || x.iter().zip(0..).map(|(&x, row)| ((row % 11 > 0).then_some(x), row * row % 101));
    let name = |key: i64| format!("k{}", key % 3);
    let line = |(x, key): (Option<f64>, _)| {
        format!("{key},{},{}\n", x.map_or("NA".into(), |x| format!("{x:e}")), name(key))
    };
    let args = "sum --by name --by id --skip-missing --threads 3";
    let expected = pipe(args, format!("id,x,name\n{}", rows().map(line).collect::<String>()));
    for file in written([
        ("id", Arc::new(Int64Array::from_iter_values(rows().map(|row| row.1)))),
        ("x", Arc::new(Float64Array::from_iter(rows().map(|row| row.0)))),
        ("name", Arc::new(StringArray::from_iter_values(rows().map(|row| name(row.1))))),
    ]) {
        pipe(args, file).prints(expected.output());
    }
}

#[test]
fn a_column_is_read_or_named_or_an_error() {
    for file in in_both_forms("keys") {
        pipe("sum --skip-missing --as f64", &file)
            .says(&[
                "text column \"large\"",
                "non-numeric columns \"bytes\"",
                "\"day\"",
                "\"list\"",
            ])
            .output();
        pipe("sum -c day", &file).refuses(&["column 8 (\"day\")", "Date32", "not numbers"]);
        pipe("sum -c large", &file).refuses(&["row 1", "\"a\" is not a number"]);
    }
    let prices = StringArray::from(vec!["free", "$1.20"]);
    for file in
        written([("x", Arc::new(Int64Array::from(vec![1, 2]))), ("price", Arc::new(prices))])
    {
        pipe("sum", &file).refuses(&["row 2", "\"price\"", "\"$1.20\"", "-c"]);
        pipe("sum -c x", &file).prints("3.0").is_quiet();
    }
}

#[test]
fn long_files_keep_their_rows_together_for_any_thread_count() {
    const ROWS: usize = 90_000;
    let with_nulls = |seed, period| -> Vec<Option<f64>> {
        let values = scattered(seed, ROWS).into_iter().enumerate();
        values.map(|(row, value)| (row < 50_000 || row % period > 1).then_some(value)).collect()
    };
    let (x, y) = (with_nulls(1, 7), with_nulls(2, 1000));
    let sums = [&x, &y].map(|it| exact_sum(&it.iter().flatten().copied().collect::<Vec<_>>()));
    let (a, b): (Vec<_>, Vec<_>) = x.iter().zip(&y).filter_map(|(&a, &b)| a.zip(b)).unzip();
    let column = |values: &[_]| Arc::new(Float64Array::from(values.to_vec()));
    let shell = Shell::new();
    for file in written([("x", column(&x)), ("y", column(&y))]) {
        shell.write("table", file);
        for threads in [1, 3] {
            let run =
                |args| shell.run(&format!("{args} --skip-missing --json --threads {threads}"));
            assert_eq!(run("sum table").bits(), sums);
            assert_eq!(run("dot table").bits(), [exact_dot(&a, &b)]);
            assert_eq!(run("dot table table -c x -c y").bits(), [exact_dot(&a, &b)]);
        }
        shell.run("sum table -c x").refuses(&["row 50002,"]);
    }
}

#[test]
#[cfg(target_os = "linux")]
fn long_files_are_not_kept() {
    use std::io::Write;

    use crate::compressed::zstd;
    use crate::support::{Outcome, peak_megabytes};

    let peak = |rows: usize| {
        let [parquet, file, stream] =
            written([("x", Arc::new(Float64Array::from(vec![0.5; rows])))]);
        let shell = Shell::new();
        for (name, bytes) in [("a", zstd(&stream)), ("b", parquet), ("c", file), ("d", stream)] {
            shell.write(name, bytes);
        }
        let mut child = shell.command("sum a b c d - --threads 4").spawn().unwrap();
        // The pipe takes this much only when the files are done.
        let last = format!("x\n{}", "0\n".repeat(1 << 20));
        child.stdin.as_mut().unwrap().write_all(last.as_bytes()).unwrap();
        let peak = peak_megabytes(&child);
        Outcome::new("sum".into(), child.wait_with_output().unwrap())
            .prints(&format!("{}.0", 2 * rows));
        peak
    };
    let (short, long) = (peak(1 << 19), peak(11 << 19));
    assert!(long < short + 25, "{short} MB became {long}, and each file grew by 42");
}

#[test]
fn what_would_be_misread_is_refused() {
    let stream = typed("pyarrow.arrows");
    pipe("sum", [&stream[..], &stream].concat()).refuses(&["goes on after its end"]);
    pipe("sum", &stream[..stream.len() - 8]).refuses(&["truncated"]);
    pipe("sum --raw --as f32", typed("gzip.parquet")).refuses(&["Parquet", "leave out --raw"]);
    pipe("sum", "FEA1\0\0\0\0").refuses(&["Feather version 1"]);
    pipe("sum", "PAR1,ARROW1\n1,2\n").prints("column,sum\nPAR1,1.0\nARROW1,2.0");
    Shell::new().run("sum .").refuses(&["folder"]);
}

#[test]
fn a_stored_number_that_becomes_zero_gets_a_note() {
    for file in written([("x", Arc::new(Float64Array::from(vec![1e-60, 0.0, 1.0])))]) {
        pipe("sum --as f32", file).prints("1.0").says(&["1 value too small"]);
    }
}

#[test]
fn a_parquet_footer_whose_row_counts_disagree_is_refused() {
    use parquet::file::metadata::{ParquetMetaDataReader, ParquetMetaDataWriter};

    let [file, ..] = written([("x", Arc::new(Float64Array::from(vec![1.0, 2.0, 4.0])))]);
    let shell = Shell::new();
    shell.write("whole", &file);
    let whole = std::fs::File::open(shell.path("whole")).unwrap();
    let footer = ParquetMetaDataReader::new().parse_and_finish(&whole).unwrap();
    let with_rows = |rows| {
        let group = footer.row_group(0).clone().into_builder().set_num_rows(rows).build().unwrap();
        let footer = footer.clone().into_builder().set_row_groups(vec![group]).build();
        // The last footer is the one that counts.
        let mut file = file.clone();
        ParquetMetaDataWriter::new(&mut file, &footer).finish().unwrap();
        pipe("sum", file)
    };
    with_rows(3).prints("7.0");
    for rows in [0, 2, 4] {
        with_rows(rows).refuses(&["Parquet", "rows"]);
    }
}

#[cfg(target_os = "linux")]
#[test]
fn a_dictionary_of_long_strings_is_not_expanded() {
    use std::io::Read;

    use arrow_array::{DictionaryArray, Int32Array};
    use parquet::arrow::arrow_writer::ArrowWriterOptions;

    const ROWS: i64 = 20_000;
    let word = Arc::new(StringArray::from(vec!["word ".repeat(4_000)]));
    let notes = DictionaryArray::new(Int32Array::from(vec![0; ROWS as usize]), word);
    let ids: ArrayRef = Arc::new(Int64Array::from_iter_values(0..ROWS));
    let columns = [("id", ids.clone()), ("x", ids), ("note", Arc::new(notes))];
    let table = RecordBatch::try_from_iter(columns.clone()).unwrap();
    // Without Arrow's own schema, the column is one of plain strings.
    let plain = ArrowWriterOptions::new().with_skip_arrow_metadata(true);
    let mut writer = ArrowWriter::try_new_with_options(Vec::new(), table.schema(), plain).unwrap();
    writer.write(&table).unwrap();

    for file in written(columns).into_iter().chain([writer.into_inner().unwrap()]) {
        let shell = Shell::new();
        shell.write("file", file);
        let mut child = shell.command("sum file --by id --threads 2").spawn().unwrap();
        // The table is too long for the pipe, so the command is still there when it has read all.
        child.stdout.as_mut().unwrap().read_exact(&mut [0]).unwrap();
        let peak = crate::support::peak_megabytes(&child);
        assert!(child.wait_with_output().unwrap().stdout.ends_with(b"19999,x,19999.0\n"));
        assert!(peak < 100, "{peak} MB");
    }
}

#[test]
fn a_dictionary_of_any_width_and_length_counts_as_its_values() {
    use arrow_array::{BooleanArray, Decimal128Array, DictionaryArray, Int8Array, Int16Array};

    // Each dictionary is longer than the rows, and has a null besides the null among the codes.
    let codes = Int8Array::from(vec![Some(5), None, Some(0), Some(5), Some(1)]);
    let coded =
        |values: ArrayRef| -> ArrayRef { Arc::new(DictionaryArray::new(codes.clone(), values)) };
    let numbers = [Some(3), None, Some(0), Some(0), Some(0), Some(20)];
    let decimals = Decimal128Array::from_iter(numbers.map(|it| it.map(i128::from)));
    let [_, file, stream] = written([
        ("narrow", coded(Arc::new(Int16Array::from_iter(numbers)))),
        ("wide", coded(Arc::new(Int64Array::from_iter(numbers.map(|it| it.map(i64::from)))))),
        ("tenths", coded(Arc::new(decimals.with_precision_and_scale(9, 1).unwrap()))),
        ("flag", coded(Arc::new(BooleanArray::from_iter(numbers.map(|it| it.map(|n| n > 9)))))),
    ]);
    for table in [file, stream] {
        pipe("sum --skip-missing", &table).prints("column,sum\nnarrow,43\nwide,43\ntenths,4.3");
        for (key, [high, low]) in [("flag", ["true", "false"]), ("narrow", ["20", "3"])] {
            let expected = format!("{key},column,sum\n{high},wide,40.0\n,wide,0.0\n{low},wide,3.0");
            pipe(&format!("sum -c wide --by {key} --skip-missing"), &table).prints(&expected);
        }
    }
}

#[test]
fn runs_count_as_their_values_across_chunks() {
    let runs = |ends: Vec<i32>, values: ArrayRef| -> ArrayRef {
        Arc::new(RunArray::try_new(&Int32Array::from(ends), &values).unwrap())
    };
    let keys = runs(vec![150_000, 300_000], Arc::new(StringArray::from(vec!["a", "b"])));
    let values = Arc::new(Float64Array::from(vec![Some(0.5), None, Some(3.0)]));
    let columns = [("k", keys), ("x", runs(vec![140_000, 140_007, 300_000], values))];
    let table = RecordBatch::try_from_iter(columns).unwrap();
    let mut stream = StreamWriter::try_new(Vec::new(), &table.schema()).unwrap();
    stream.write(&table).unwrap();
    let (a, b) = (0.5 * 140_000.0 + 3.0 * 9_993.0, 3.0 * 150_000.0);
    pipe("sum --by k --skip-missing", stream.into_inner().unwrap())
        .prints(&format!("k,column,sum\na,x,{a:?}\nb,x,{b:?}"))
        .says(&["7 missing"]);
}

#[test]
fn strings_may_be_empty_or_hold_money_of_one_currency() {
    let strings = |cells: [&str; 2]| Arc::new(StringArray::from(cells.to_vec())) as ArrayRef;
    let columns = [
        ("empty", strings(["", ""])),
        ("price", strings(["$1,200.50", "($0.25)"])),
        ("mixed", strings(["$1", "€1"])),
        ("doubtful", strings(["1.250 €", "2 €"])),
    ];
    for file in written(columns) {
        pipe("sum -c price --by empty", &file).prints("empty,column,sum\n,price,1200.25");
        pipe("sum -c empty --skip-missing", &file).prints("0.0").says(&["2 missing"]);
        pipe("sum -c mixed", &file).refuses(&["row 2", "another currency"]);
        pipe("sum -c doubtful", &file).refuses(&["row 1", "ambiguous"]);
    }
}
