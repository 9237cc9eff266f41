//! `.npy` and `--raw`.

use crate::support::{Shell, exact_dot, exact_sum, fixture, pipe, scattered};

pub fn npy(descr: &str, fortran_order: &str, shape: &str, data: &[u8]) -> Vec<u8> {
    let header =
        format!("{{'descr': {descr}, 'fortran_order': {fortran_order}, 'shape': {shape}, }}\n");
    [b"\x93NUMPY\x01\0", &(header.len() as u16).to_le_bytes()[..], header.as_bytes(), data].concat()
}

pub fn vector<T: bytemuck::Pod>(descr: &str, values: &[T]) -> Vec<u8> {
    npy(
        &format!("'{descr}'"),
        "False",
        &format!("({},)", values.len()),
        bytemuck::cast_slice(values),
    )
}

#[test]
fn every_type_and_order_that_numpy_writes_is_read() {
    let shell = Shell::new();
    for name in ["lf8c", "lf8f", "bf8f", "lf4c", "bf4c", "bf2f", "li8c", "bi4f", "li2c", "li1c"] {
        let bytes = fixture(&format!("typed/{name}.npy"));
        shell.write("array", &bytes);
        shell.run("sum array").prints("column,sum\n1,131.0\n2,7.0").is_quiet();
        shell.pipe("dot", bytes).prints("618.0");
    }
    for name in ["bu2-column", "version2-column"] {
        pipe("sum", fixture(&format!("typed/{name}.npy"))).prints("131.0");
    }
    pipe("sum", npy("'<f8'", "False", "()", &2.5f64.to_le_bytes())).prints("2.5");
    pipe("sum", vector::<f64>("<f8", &[])).prints("0.0");
}

#[test]
fn long_arrays_keep_their_rows_together_in_either_order() {
    let (x, y) = (scattered(1, 40_000), scattered(2, 40_000));
    let by_row: Vec<f64> = x.iter().zip(&y).flat_map(|(&a, &b)| [a, b]).collect();
    let shell = Shell::new();
    shell.write("c", npy("'<f8'", "False", "(40000, 2)", bytemuck::cast_slice(&by_row)));
    shell.write(
        "f",
        npy("'<f8'", "True", "(40000, 2)", bytemuck::cast_slice(&[&x[..], &y].concat())),
    );
    shell.write("x", bytemuck::cast_slice(&x));
    shell.write("y", bytemuck::cast_slice(&y));
    let expected = [exact_dot(&x, &y)];
    for args in ["c", "f --threads 3", "c f -c 1 -c 2", "x y --raw --as f64"] {
        assert_eq!(shell.run(&format!("dot {args} --json")).bits(), expected, "{args}");
    }
    assert_eq!(shell.pipe("sum -c 2 --json", shell.read("f")).bits(), [exact_sum(&y)]);
}

#[test]
fn a_typed_file_keeps_its_format_and_reports_narrowing() {
    let singles = vector("<f4", &[16_777_216f32, 1.0]);
    pipe("sum", &singles).prints("16777216.0");
    pipe("sum --as f64", &singles).prints("16777217.0").is_quiet();
    pipe("sum --as f32", vector("<f8", &[0.1, 0.5, 0.2])).says(&["2 values changed"]).output();
    pipe("sum --as f16", &singles).refuses(&["row 1", "16777216", "too large for f16"]);

    let shell = Shell::with(&[("text", "1\n")]);
    shell.pipe("sum - text", &singles).refuses(&["text", "--as"]);
    shell.pipe("dot - text", &singles).refuses(&["f32", "--as"]);
}

#[test]
fn integers_are_never_rounded_silently() {
    let integers = vector("<i8", &[1i64, -(1 << 53) - 1]);
    pipe("sum", &integers).prints("-9007199254740992.0").is_quiet();
    for args in ["sum --on model", "sum --contract fold", "compare -"] {
        pipe(args, &integers).refuses(&["row 2", "-9007199254740993", "--as f64", "--as decimal"]);
    }
    pipe("sum --as f64", &integers).says(&["1 value changed"]).prints("-9007199254740991.0");
    pipe("sum", vector("|u1", &[255u8, 255])).prints("510.0");
    pipe("sum", vector("<i8", &[-1i64 << 53, (1 << 53) - 1, 1 << 60, -1 << 60])).prints("-1.0");
    pipe("sum", vector("<i8", &[(1i64 << 53) + 1, -1 << 53])).prints("1.0");
    pipe("sum", vector("<u8", &[(1u64 << 53) + 1, 1])).prints("9007199254740994.0");
    for edge in [-1i64 << 51, (-1 << 51) - 1, (1 << 51) - 1, (1 << 51) + 1] {
        pipe("sum", vector("<i8", &[edge, 0])).prints(&format!("{edge}.0"));
    }
    pipe("sum --to decimal", vector("<u8", &[u64::MAX; 2])).prints("36893488147419103230");
    pipe("sum --as f32", vector("<i4", &[(1 << 24) + 1])).says(&["1 value changed"]).output();
}

#[test]
fn arrays_give_decimals_and_keys() {
    pipe("sum --as decimal", vector("<u8", &[u64::MAX, 2]))
        .prints("18446744073709551617")
        .is_quiet();
    pipe("sum --as decimal", vector("<f4", &[0.1f32]))
        .prints("0.100000001490116119384765625")
        .says(&["binary floats"]);
    pipe("sum --as decimal", vector("<f8", &[f64::NAN])).refuses(&["row 1", "nan", "--missing"]);
    let rows = [7i16, 1, -3, 20, 7, 300].map(i16::to_be_bytes).concat();
    let json = pipe("sum --by 1 --json", npy("'>i2'", "False", "(3, 2)", &rows)).json();
    let results = json["results"].as_array().unwrap().iter();
    let groups: Vec<_> = results.map(|it| [&it["group"], &it["value"]]).collect();
    assert_eq!(groups, [["7", "301.0"], ["-3", "20.0"]]);
}

#[test]
fn fill_values_match_as_the_file_stores_them() {
    let singles = vector("<f4", &[1.5, 1e20, f32::NAN, 2.0]);
    pipe("sum --missing 1e20 --missing nan --skip-missing", &singles)
        .prints("3.5")
        .says(&["2 missing"]);
    pipe("sum --missing 1e20", &singles).refuses(&["row 2", "--skip-missing"]);
    pipe("sum --missing 1.2 --skip-missing", vector("<i2", &[1i16, 2])).prints("3.0");
    pipe("sum --missing -9.99e2 --skip-missing", vector("<i2", &[1i16, -999])).prints("1.0");
    pipe("sum --missing 0 --skip-missing", vector("<f4", &[0f32, -0.0])).says(&["2 missing"]);
    pipe("sum --missing 1e-99 --skip-missing", vector("<f4", &[0f32])).says(&["0 missing"]);
}

#[test]
fn a_long_integer_fill_matches_itself_alone() {
    let args = format!("sum --missing {} --missing {} --skip-missing", i64::MIN, i64::MAX);
    pipe(&args, vector("<i8", &[i64::MIN, 7, i64::MAX])).prints("7.0").says(&["2 missing"]);
    pipe(&args, vector("<i8", &[i64::MIN + 1]))
        .prints("-9.223372036854776e18")
        .says(&["0 missing"]);
}

#[test]
fn a_wide_array_is_read_in_either_order() {
    let (rows, width) = (700, 900);
    let cell = |row: i32, column: i32| (row * column % 1009 - 500).to_be_bytes();
    let by_row = (0..rows).flat_map(|row| (0..width).flat_map(move |column| cell(row, column)));
    let by_column = (0..width).flat_map(|column| (0..rows).flat_map(move |row| cell(row, column)));
    let dot: i32 = (0..rows).map(|row| (row * 2 % 1009 - 500) * (row * 899 % 1009 - 500)).sum();
    for (order, data) in [("False", by_row.collect::<Vec<_>>()), ("True", by_column.collect())] {
        let array = npy("'>i4'", order, &format!("({rows}, {width})"), &data);
        pipe("dot -c 3 -c 900", array).prints(&format!("{dot}.0"));
    }
}

#[test]
fn bad_arrays_are_refused() {
    let cases = [
        (npy("'<f8'", "False", "(2,)", &[0; 15]), "truncated"),
        (npy("'<f8'", "False", "(2,)", &[0; 17]), "goes on"),
        (npy("'<f8'", "True", "(2, 2)", &[0; 31]), "truncated"),
        (npy("'<f8'", "True", "(2, 2)", &[0; 33]), "goes on"),
        (npy("'<f8'", "False", "(1000000000000000,)", &[0; 8]), "truncated"),
        (npy("'<f8'", "True", "(9000000000000000000, 9)", &[]), "more than a file can hold"),
        (npy("'<f8'", "True", "(1000000000000, 100000)", &[0; 8]), "truncated"),
        (npy("'<f8'", "False", "(1, 9000000000)", &[]), "limit"),
        (npy("'<f8'", "False", "(1, 1, 1)", &[0; 8]), "3 dimensions"),
        (npy("'<c16'", "False", "(1,)", &[0; 16]), "<c16"),
        (npy("'<M8[ns]'", "False", "(1,)", &[0; 8]), "holds dates"),
        (npy("'<m8[s]'", "False", "(1,)", &[0; 8]), "holds durations"),
        (npy("'|O'", "False", "(1,)", &[]), "|O"),
        (npy("[('a', '<f8')]", "False", "(1,)", &[0; 8]), "structured"),
        (npy("'<f8'", "False", "(-1,)", &[]), "damaged"),
        (b"\x93NUMPY\x02\0\xff\xff\xff\xff".to_vec(), "limit"),
        (b"\x93NUMPY\x01\0\x40".to_vec(), "truncated"),
    ];
    let shell = Shell::new();
    for (bytes, word) in cases {
        shell.write("array", &bytes);
        shell.run("sum array").refuses(&[word]);
        shell.pipe("sum", bytes).refuses(&[word]);
    }
    pipe("sum --raw --as f32", [0; 6]).refuses(&["truncated", "4-byte"]);
    pipe("sum --skip-footer 1", vector("<f8", &[1.0])).refuses(&["--skip-footer", "for text"]);
    pipe("sum --raw", [0; 8]).refuses(&["--as"]);
    pipe("sum --raw --as f64", vector("<f8", &[1.0])).refuses(&["leave out --raw"]);
}
