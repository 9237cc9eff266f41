//! What stands around a table, the names of its columns, the note on decimals, and the limits.

use crate::support::{Shell, pipe};

#[test]
fn titles_and_comments_above_a_header_are_passed_over() {
    let tables = ["x,y\n1,2\n3,4\n", "x;y\n1;2\n3;4\n", "x  y\n1  2\n3  4\n"];
    let above = [
        "Results for 2024\n",
        "Report, March\n\n",
        "Sales report\n\n",
        "The annual sales report\nfor the north\n\n",
        "#run 7\n",
        "#dt, 0.5\n#steps, 100\n",
        "% made by a script\n% run 3\n",
        "// note\n",
    ];
    for table in tables {
        for above in above {
            let outcome = pipe("sum", format!("{above}{table}"));
            outcome.prints("column,sum\nx,4.0\ny,6.0").says(&["title line"]);
        }
    }
}

#[test]
fn comments_above_bare_numbers_are_passed_over() {
    for above in ["# run 7\n", "# my data\n", "#run 7\n", "% note\n% run 3\n", "!a b c\n"] {
        pipe("sum", format!("{above}1 2\n3 4\n")).prints("column,sum\n1,4.0\n2,6.0");
    }
    pipe("sum -c 2", "# 1 2\n3 4\n").prints("4.0").says(&["\"1 2\" in a comment"]);
}

#[test]
fn a_row_that_only_looks_like_a_comment_or_a_title_is_kept() {
    for text in ["#1042,5\n#1043,6\n", "#a,5\n#b,6\n", "#a,5\nb,6\n", "a,5\nb,\nc,6\n"] {
        pipe("sum --skip-missing", text).prints("11.0");
    }
    pipe("sum --header -c y", "#x,y\n1,2\n3,4\n").prints("6.0");
    for first in ["#WERT!", "#NV", "#####", "%5", "None", "<NA>"] {
        pipe("sum", format!("{first}\n1\n")).refuses(&["line 1", first]);
    }
    pipe("sum", "a,5\nb,oops\nc,6\n").refuses(&["line 2", "\"oops\""]);
}

#[test]
fn a_named_column_tells_the_header_from_what_is_above_it() {
    let texts = [
        "Report 2024\nx y\n1 2\n3 4\n",
        "Report for March\ny\n2\n4\n",
        "Plan,,Actual,\nx,w,y,z\n1,1,2,1\n3,1,4,1\n",
        "# made by numpy\n# x,y\n1,2\n3,4\n",
        "#x y\n1 2\n3 4\n",
    ];
    for text in texts {
        pipe("sum -c y", text).prints("6.0");
    }
    pipe("sum", texts[0]).refuses(&["line 1", "--skip-rows"]);
    pipe("sum", texts[1]).refuses(&["line 2", "--skip-rows"]);
    pipe("sum --by k", "# k x\na 1\na 2\n").prints("k,column,sum\na,x,3.0");
}

#[test]
fn a_name_matches_as_a_person_would_type_it() {
    let cases: [(&str, &[u8]); 5] = [
        ("amount", b"  AMOUNT "),
        ("Net pay", b"Net   pay"),
        ("net pay", b"\"Net\r\npay\""),
        ("größe", "GRÖßE".as_bytes()),
        ("Größe", b"Gr\xf6\xdfe"),
    ];
    for (name, header) in cases {
        let shell = Shell::with(&[("clean", &format!("b,{name}\n9,2\n"))]);
        shell.write("untidy", [header, b",b\n1.5,7\n"].concat());
        for files in ["clean untidy", "untidy clean"] {
            let run = shell.command(&format!("sum {files}")).args(["-c", name]).output().unwrap();
            assert_eq!(run.stdout, b"3.5\n", "{name} in {files}: {run:?}");
        }
    }
    pipe("sum -c Größe", "Grüße,b\n1,2\n").refuses(&["no column"]);
    pipe("sum -c Größe", b"Gr\xfc\xdfe,Gr\xf6\xdfe\n1,2\n").refuses(&["choose by number"]);
}

#[test]
fn line_ends_and_spaces_inside_quotes_stay_in_their_cell() {
    pipe("sum -c y", "\"a\rb\",y\n1,2\n3,4\n").prints("6.0");
    pipe("sum -c y", "\"a\nb\",y\r1,2\r3,4\r").prints("6.0");
    pipe("sum --by k", "k x\n\"a  b\" 1\n\"a b\" 2\n\"a  b\" 4")
        .prints("k,column,sum\na  b,x,5.0\na b,x,2.0");
}

#[test]
fn decimal_commas_between_spaces_and_unseen_spaces_are_read() {
    pipe("dot", "x y\n1,5 2,5\n-0,5 1\n").prints("3.25");
    pipe("sum", "who x\na 1,5\nb 2,25\n").prints("3.75");
    pipe("sum", "Net pay\n1 234,5\n").refuses(&["--decimal-comma"]);
    pipe("dot", "x,y\n\u{200b}1.5,\u{202f}2\u{2009}\n").prints("3.0");
}

#[test]
fn a_column_of_money_is_never_ignored() {
    for cell in ["12 SEK", "NOK 12", "A$12", "Rs. 12", "12元"] {
        pipe("sum", format!("x,y\n{cell},2\n")).prints("column,sum\nx,12.0\ny,2.0");
    }
    for cell in ["$1.2M", "=\"12\"", "12％", "12¢"] {
        pipe("sum", format!("x,y\n{cell},2\n")).refuses(&["line 2", "plain number", "-c"]);
    }
    pipe("sum", "x,y\n12B,2\n").prints("2.0").says(&["ignored text column \"x\""]);
}

#[test]
fn a_row_of_totals_is_found_above_empty_rows() {
    for footer in ["Total,1\n\"\",\"\"\n", "TOTAL,1\n , \n\n", "Summe,1", "Total,1\nAverage,1\n"] {
        pipe("sum", format!("who,x\na,1\n{footer}")).refuses(&["--skip-footer"]);
    }
}

#[test]
fn zeros_in_place_of_rows_are_an_error_in_any_column() {
    let rows = "1,some words\n".repeat(50_000);
    let table = format!("x,note\n{rows}1,some{}words\n{rows}", "\0".repeat(4096));
    pipe("sum -c x", table).refuses(&["line 50002", "NUL"]);
}

#[test]
fn utf_16_that_is_cut_inside_a_character_is_an_error() {
    let bytes: Vec<_> = "\u{feff}x\n1\n23".encode_utf16().flat_map(u16::to_le_bytes).collect();
    pipe("sum", &bytes[..bytes.len() - 1]).refuses(&["line 3"]);
}

#[test]
fn rounded_short_decimals_get_a_note() {
    let tenths = "0.1\n".repeat(12);
    pipe("sum", &tenths).prints("1.2000000000000002").says(&["0.1", "--as decimal"]);
    pipe("stats", "x;y\n1;-19,99\n".to_owned() + &"1;2\n".repeat(20)).says(&["-19.99"]);
    pipe("dot", "x,y\n".to_owned() + &"1,2.5\n".repeat(100_000) + "3,0.7\n").says(&["0.7"]);
    pipe("sum --as decimal", &tenths).prints("1.2").is_quiet();
    pipe("sum --as f64", &tenths).is_quiet();
    for exact_or_long in ["1\n2.5\n0.125\n1e22\n", "0.30000000000000004\n0.1\n1.0000000000000002\n"]
    {
        pipe("sum", exact_or_long).is_quiet();
    }
}

#[test]
fn an_integer_that_is_rounded_gets_a_note() {
    let outcome = pipe("sum", "-9007199254740993\n9007199254740992\n0\n");
    outcome.prints("0.0").says(&["1 integer changed", "--as decimal"]);
}

#[test]
fn a_row_is_read_up_to_the_limits_and_refused_past_them() {
    let long = |len: usize| format!("x,note\n1,{}\n2,b\n", "a".repeat(len));
    pipe("sum -c x", long(15 << 20)).prints("3.0");
    pipe("sum -c x", long(17 << 20)).refuses(&["16 MiB"]);
    pipe("sum", "1".repeat(17 << 20)).refuses(&["line 1", "16 MiB"]);

    let wide = |cells: usize| "1,".repeat(cells - 1) + "7\n";
    pipe("sum -c 100000", wide(100_000)).prints("7.0");
    pipe("sum", wide(100_001)).refuses(&["line 1", "100000 cells"]);
    pipe("sum", format!("x,y\n1,2\n{}", wide(100_001))).refuses(&["line 3", "100000 cells"]);
}
