//! Text as people save it gives the clean file's result, or a message that names the cause.

use crate::support::{fixture, pipe};

const SUMS: &str = "column,sum\nx,1235.0\ny,1.75";

#[test]
fn untidy_tables_give_the_clean_result() {
    let cases = [
        ("", "x,y\n1234.5,2\n0.5,-0.25"),
        ("", "\u{feff}x,y\r\n1234.5,2\r\n0.5,-0.25\r\n\r\n"),
        ("", "x,y\r1234.5,2\r0.5,-0.25\r"),
        ("", "x;y\n1234,5;2\n0,5;-0,25\n"),
        ("", "sep=;\nx;y\n1234.5;2\n0.5;-0.25\n"),
        ("", "x\ty\n1234,5\t2\n0,5\t-0,25\n"),
        ("", "x|y\n1234.5|2\n0.5|-0.25\n"),
        ("", "     x      y\n1234.5      2  \n   0.5 \t -0.25\n"),
        ("", " x , y \n1234.5, 2\n0.5,\t\"-0.25\"\n"),
        ("", "\"x\",\"y\"\n\"1234,5\",\"2\"\n\"0,5\",\"-0,25\"\n"),
        ("", "x,y,\n1234.5,2,\n0.5,-0.25,\n"),
        ("", "\n\nx,y\n\n1234.5,2\n,\n  \n0.5,-0.25\n"),
        ("", "# run 7, \"cold\n#\nx,y\n# in m\n1234.5,2\n0.5,-0.25\n"),
        ("", "Report for March\n\nx,y\n1234.5,2\n0.5,-0.25\n"),
        ("", "Report,\n,\nx,y\n1234.5,2\n0.5,-0.25\n"),
        ("", "Sales, north\nx;y\n1234,5;2\n0,5;-0,25\n"),
        ("", "x,y\n+1.2345D+03,0x1p1\n.5,\u{2212}25e-2\n"),
        ("", "when,x,who,y\n2024-01-05,1234.5,\"a,\n\"\"b\",2\n05.01.2024,0.5,6\" pipe,-0.25\n"),
        ("", "id,x,y\n#a1,1234.5,2\nnan,0.5,-0.25\n"),
        ("--thousands ,", "x,y\n\"1,234.5\",2\n0.5,-0.25\n"),
        ("--thousands . --decimal-comma", "x;y\n1.234,5;2\n0,5;-0,25\n"),
        ("--thousands space", "x;y\n1\u{a0}234,5;2\n0,5;-0,25\n"),
        ("--thousands '", "x;y\n1'234.5;2\n0.5;-0.25\n"),
        ("--delimiter :", "x:y\n1234.5:2\n0.5:-0.25\n"),
        ("--comment %", "x,y\n1234.5,2\n% 9,\"9\n0.5,-0.25\n%"),
        ("--skip-rows 2", "runs,2\n\"\nx,y\n1234.5,2\n0.5,-0.25\n"),
        ("--skip-footer 2", "x,y\n1234.5,2\n0.5,-0.25\n\nTotal,9\n\"Source:\nus\"\n\n"),
        ("--skip-missing --missing -9,5", "x;y\n1234,5;-9,50\n-9,5;2\n0,5;-0,25\n"),
        ("--skip-missing", "x,y\n1234.5,NA\n,2\n#N/A,NULL\n\\N,N/A\n0.5,-0.25\n"),
        ("--skip-missing --missing -999 --missing ?", "x,y\n1234.5,-999.0\n?,2\n0.5,-0.25\n"),
    ];
    for (options, text) in cases {
        pipe(&format!("sum {options}"), text).prints(SUMS);
    }
}

#[test]
fn utf_16_and_legacy_letters_are_read() {
    let units = || "\u{feff}x\ty\r\n1234.5\t2\r\n0.5\t\u{2212}0.25\r\n".encode_utf16();
    pipe("sum", units().flat_map(u16::to_le_bytes).collect::<Vec<_>>()).prints(SUMS);
    pipe("sum", units().flat_map(u16::to_be_bytes).collect::<Vec<_>>()).prints(SUMS);
    pipe("sum", units().skip(1).flat_map(u16::to_le_bytes).collect::<Vec<_>>())
        .refuses(&["UTF-16"]);
    pipe("sum", b"Gr\xf6\xdfe,wer\n1.5,M\xfcller\n").prints("1.5");
}

#[test]
fn files_from_pandas_and_numpy_are_read() {
    for name in ["pandas.csv", "pandas-german.csv", "pandas-utf16.tsv"] {
        pipe("sum", fixture(&format!("written/{name}"))).prints("column,sum\nx,131.0\ny,7.0");
    }
    pipe("dot", fixture("written/savetxt.txt")).prints("618.0");
}

#[test]
fn single_columns_are_read() {
    let cases = [
        ("", "1.5\n2\n\n\n"),
        ("", "Total amount\n 1.5\n 2\n"),
        ("", "Report\n\nx\n1.5\n2\n"),
        ("", "Report\n\"\"\nx\n1.5\n2\n"),
        ("", "#made here\nx\n1.5\n2\n"),
        ("", "\u{feff}1.5\n\u{feff}2\n"),
        ("--decimal-comma", "Weight, kg\n1,5\n2,0\n"),
        ("--header", "2024\n1.5\n2\n"),
        ("--skip-missing", "x\n\n1.5\n\"\"\n2\n"),
        ("--skip-missing --missing nan", "1.5\nNaN\n2\n"),
    ];
    for (options, text) in cases {
        pipe(&format!("sum {options}"), text).prints("3.5");
    }
}

#[test]
fn nothing_is_lost_silently() {
    let cases: &[(&str, &[&str])] = &[
        ("x,y\n1,2\n3,oops\n", &["standard input", "line 3", "column 2", "\"y\"", "\"oops\""]),
        ("x,y\n1,oops\n3,4\n", &["line 2", "\"oops\"", "-c"]),
        ("x,y\n1,\n3,4\n", &["line 2", "column 2", "--skip-missing"]),
        ("x,y\n1,NA\n", &["\"NA\"", "--skip-missing"]),
        ("1\n\n2\n", &["line 2", "--skip-missing"]),
        ("x\n\n2\n", &["line 2", "--skip-missing"]),
        ("NA\n1\n", &["line 1", "--skip-missing"]),
        ("#N/A\n1\n", &["line 1", "--skip-missing"]),
        ("#DIV/0!\n1\n", &["line 1", "#DIV/0!"]),
        ("#1042\n1\n", &["line 1", "#1042"]),
        ("1O\n1\n", &["line 1", "--header"]),
        ("x\nabc\n1\n", &["line 2", "\"abc\""]),
        ("1\n# note\n2\n", &["line 2", "--comment"]),
        ("x,y\n1,2%\n", &["percent"]),
        ("x,y\n1,1 234\n", &["--thousands"]),
        ("who,x\na,1\nb,2\nTotal,3\n\n", &["line 4", "--skip-footer"]),
        ("year,x\n2023,1\nGrand total:,1\n", &["line 3", "--skip-footer"]),
        ("x,y\n1,2\n3\n", &["line 3", "1 cell", "truncated"]),
        ("x,y\n1,2\n3,4,5\n", &["line 3", "3 cells"]),
        ("x,y\n1\n2\n", &["line 2", "1 cell"]),
        ("x,y,z\n1,2\n", &["line 2", "2 cells"]),
        ("x y z\n1 2 a\n1 2 \n", &["line 3", "2 cells"]),
        ("who,x\na,1\n\"b,2\nc,3\n", &["line 3", "never closes"]),
        ("who,x\na,0\n\"b,1\nc,2\n\"d,3\n", &["line 3", "stray quote"]),
        ("who,x\n\"a\nb\",1\nc,?\n", &["line 4"]),
        ("1\n1e999\n", &["line 2", "too large for f64"]),
        ("a,b\nc,d\n", &["no column holds numbers"]),
    ];
    for (text, words) in cases {
        pipe("sum", text).refuses(words);
    }
}

#[test]
fn an_ambiguous_file_names_the_option_that_settles_it() {
    let cases = [
        ("1,234\n2,500\n", "--thousands ,", "3734.0"),
        ("1,25\n2,05\n", "--decimal-comma", "3.3"),
        ("1,234\n2,500\n", "--delimiter", ""),
        ("1 234\n2 500\n", "--thousands", ""),
        ("x\n1,5\n2,5\n", "--decimal-comma", "4.0"),
        ("a;x\nb;1,250\n", "--decimal-comma", "1.25"),
        ("a;x\nb;1,250\n", "--thousands ,", "1250.0"),
        ("a;x\nb;7\nc;1.250\n", "--thousands .", "1257.0"),
        ("a;x\nb;7\nc;1.250\n", "--thousands ,", "8.25"),
        ("tags\tx\n1,5\t1,250\n", "--decimal-comma", ""),
        ("firm,x\nShell,1\nTotal,2\n", "--skip-footer 0", "3.0"),
    ];
    for (text, option, settled) in cases {
        pipe("sum", text).refuses(&[option]);
        if !settled.is_empty() {
            pipe(&format!("sum {option}"), text).prints(settled);
        }
    }
    pipe("dot --delimiter ,", "1,234\n2,500\n").prints("1234.0");
    pipe("dot", "1,2\n3,4\n").prints("14.0").says(&["--decimal-comma"]);
    pipe("sum -c 2", "land,2023,2024\nfr,1,2\n").prints("2024.0").says(&["--header"]);
    pipe("sum -c n", "n;x\n1.250;0,5\n").refuses(&["--thousands ."]);
    pipe("sum --thousands ,", "12,34\n").prints("column,sum\n1,12.0\n2,34.0");
}

#[test]
fn skipped_values_are_counted() {
    let table = "x,y\n1,10\nNA,20\n3,\n,NA\n5,50\n";
    pipe("sum --skip-missing", table)
        .prints("column,sum\nx,9.0\ny,80.0")
        .says(&["4 missing values"]);
    pipe("dot --skip-missing", table).prints("260.0").says(&["3 pairs"]);
    pipe("sum --missing -999", "1\n-999.00\n").refuses(&["line 2", "--skip-missing"]);
}

#[test]
fn a_late_number_in_a_text_column_is_an_error() {
    let table = format!("who,x\n{}12%,1\n", "someone,1\n".repeat(100_000));
    pipe("sum", &table).refuses(&["line 100002", "\"12%\"", "-c"]);
    pipe("sum -c x", &table).prints("100001.0");
}

#[test]
fn other_kinds_of_file_are_refused_by_name() {
    let cases: [(&[u8], &str); 4] = [
        (b"\x89HDF\r\n", "NetCDF"),
        (b"CDF\x01\0", "NetCDF"),
        (b"PK\x03\x04", "xlsx"),
        (&1f64.to_le_bytes(), "--raw"),
    ];
    for (start, name) in cases {
        pipe("sum", start).refuses(&[name]);
    }
}
