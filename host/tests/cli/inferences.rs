//! An inference that can change a number is stated, and evidence against it is an error.

use crate::support::{Shell, pipe};

/// Several times the bytes that settle a file's layout.
fn many(row: &str) -> String {
    row.repeat(1_000_000 / row.len())
}

#[test]
fn two_files_with_both_columns_are_paired_with_a_note_or_joined() {
    let (january, february) = ("price,qty\n1,10\n2,20\n", "qty,price\n30,3\n40,4\n");
    let shell = Shell::with(&[("jan", january), ("feb", february), ("q", "qty\n30\n40\n")]);
    shell.run("dot jan feb -c price -c qty").prints("110.0").says(&["both columns", "--concat"]);
    shell.run("dot jan feb -c price -c qty --concat").prints("300.0").is_quiet();
    shell.run("dot jan feb jan --concat").prints("350.0").is_quiet();
    shell.run("dot jan q -c price -c qty").prints("110.0").is_quiet();
    shell.run("dot jan feb").refuses(&["--concat"]);
}

#[test]
fn decimal_marks_are_held_to_every_row_of_every_file() {
    let (comma, doubtful) = ("k;v\na;1,5\nb;2,5\n", "k;v\na;1.250\nb;2.500\n");
    let shell = Shell::with(&[("comma", comma), ("doubtful", doubtful)]);
    shell.run("sum comma").prints("4.0").says(&["decimal comma"]);
    shell.run("sum comma --decimal-comma -c v").prints("4.0").is_quiet();
    for args in ["sum comma doubtful", "sum doubtful comma", "dot comma doubtful"] {
        shell.run(args).refuses(&["\"1.250\"", "\"1,5\"", "--thousands"]);
    }
    shell.run("sum comma doubtful --thousands .").prints("3754.0");
    shell.run("sum doubtful").prints("3.75").says(&["decimal point", "--thousands ."]);

    let table = format!("v;w\n{}1.250;1,5\n", many("1.250;none\n"));
    pipe("sum -c v", table).refuses(&["\"1.250\" is ambiguous", "\"1,5\""]);
    pipe("sum", format!("k;v\n{}a;7\n", many("a;1.250\n"))).refuses(&["\"1.250\" is ambiguous"]);
}

#[test]
fn a_first_row_that_may_be_a_header_of_numbers_gets_a_note() {
    let series = "0\n1.5\n2.5\n4.5\n";
    pipe("sum", series).says(&["\"0\" as data", "--header"]);
    pipe("sum --header", series).prints("8.5").is_quiet();
    let years = "k,2024,2023\na,1,2\nb,3,4\n";
    pipe("sum", years).says(&["--header"]);
    pipe("sum --header", years).prints("column,sum\n2024,4.0\n2023,6.0");
    pipe("sum", "1.5,2.5\n3,4\n").is_quiet();
}

#[test]
fn a_header_of_numbers_is_not_summed_when_it_comes_again() {
    for rows in ["a,1,2\n".into(), many("a,1,2\n")] {
        let line = format!("line {}", rows.lines().count() + 2);
        let table = format!("k,2023,2024\n{rows}k,2023,2024\nb,3,4\n");
        pipe("sum --header", table).refuses(&[&line, "repeats the header"]);
    }
    pipe("sum --header -c 2", "0,1\n5,6\n0,1\n").prints("7.0").says(&["line 3", "header"]);
}

#[test]
fn columns_that_comments_name_in_another_order_are_not_matched_by_position() {
    let (a, b) = ("# x y\n1 10\n2 20\n", "# y x\n30 3\n40 4\n");
    let shell = Shell::with(&[("a", a), ("b", b)]);
    shell.run("sum a b").refuses(&["b:", "comment", "-c"]);
    shell.run("sum a b -c x -c y").prints("column,sum\nx,10.0\ny,100.0");
    shell.run("sum a b --no-header").prints("column,sum\n1,73.0\n2,37.0");
    pipe("sum --comment #", format!("{a}{b}")).refuses(&["line 4", "another order"]);
}

#[test]
fn a_last_row_that_is_the_sum_of_the_others_gets_a_note_under_any_label() {
    for label in ["All", "Итого", "合計", ""] {
        let table = format!("k,v\na,3.5\nb,4\n{label},7.5\n");
        pipe("sum -c v", &table).prints("15.0").says(&["equals the sum", "--skip-footer"]);
        pipe("sum -c v --skip-footer 1", &table).prints("7.5").is_quiet();
        pipe("sum -c v --skip-footer 0", &table).prints("15.0").is_quiet();
    }
    let rows = many("a,0.25\n");
    let total = rows.lines().count() as f64 / 4.0;
    for terms in ["f64", "f32", "decimal"] {
        let args = format!("sum -c v --as {terms}");
        pipe(&args, format!("k,v\n{rows}z,{total}\n")).says(&["equals the sum"]);
        pipe(&args, format!("k,v\n{rows}z,{}\n", total + 1.0)).is_quiet();
    }
    pipe("sum -c v", "k,v\na,3\nb,4\nAll,3.5\n").says(&["labelled \"All\""]);
}

#[test]
fn a_row_of_totals_is_found_above_a_line_of_sources() {
    let table = "k,v\na,3.5\nb,4\nc,1\nTotal,8.5\nSource: survey,\n";
    pipe("sum --skip-missing", table).refuses(&["line 5", "\"Total\"", "--skip-footer"]);
    pipe("sum --skip-footer 2", table).prints("8.5");
}

#[test]
fn two_lone_quotes_do_not_swallow_rows() {
    let table = "item\tv\nbolt\t10.5\n\"x\t6.25\ny\"\t5\nnut\t10\n";
    pipe("sum", table).refuses(&["line 3", "--quote none"]);
    pipe("sum --quote none", table).prints("31.75");
    pipe("sum --quote \"", table).prints("25.5");
    pipe("sum -c v", "item,v\n\"two\nlines\",1.5\nnut,2\n").prints("3.5").is_quiet();
    pipe("sum -c v --quote '", "item,v\n'a,b',1.5\n\"c,2\n").prints("3.5").is_quiet();
}

#[test]
fn a_mark_inside_text_does_not_beat_the_comma_unseen() {
    for mark in ['|', ';'] {
        let table = format!("amount,memo{mark}ref\n1.5,rent{mark}7\n2.5,food{mark}8\n");
        pipe("sum", &table).refuses(&["delimiter is ambiguous", "--delimiter"]);
        pipe("sum -c amount", &table).prints("4.0");
        pipe("sum --delimiter ,", &table).prints("4.0");
    }
}

#[test]
fn a_column_of_credits_and_debits_is_never_ignored() {
    for side in [" CR", "DR", " Cr"] {
        let table = format!("id,amount\n1,100.00{side}\n2,40.00{side}\n");
        pipe("sum", table).refuses(&["line 2", "\"amount\""]);
    }
}

#[test]
fn blank_lines_at_an_edge_do_not_shift_a_pair_of_files() {
    let files = [("late", "\n1\n2\n"), ("early", "10\n20\n\n"), ("clean", "10\n20\n")];
    let shell = Shell::with(&files);
    shell.run("dot late early --skip-missing").refuses(&["blank rows", "NA"]);
    shell.run("dot late clean").prints("50.0").says(&["blank rows"]);
    shell.run("dot late late").prints("5.0").is_quiet();
    shell.run("dot early clean").prints("500.0").is_quiet();
}

#[test]
fn a_matrix_market_file_is_refused_by_name() {
    let matrix = "%%MatrixMarket matrix coordinate real general\n2 2 2\n1 1 1.5\n2 2 2.5\n";
    pipe("sum -c 3", matrix).refuses(&["Matrix Market"]);
    pipe("sum -c 3 --skip-rows 2", matrix).prints("4.0");
}

#[test]
fn a_number_that_becomes_zero_gets_a_note() {
    pipe("sum --as f32", "1e-60\n-2e-60\n0.0\n1\n").prints("1.0").says(&["2 values", "zero"]);
    pipe("sum", "0x1p-2000\n1e-400\n0.5\n").prints("0.5").says(&["2 values", "zero"]);
    pipe("sum --as f16", "0.000000001\n1\n").says(&["1 value", "zero"]);
    pipe("sum --as f32", "0.000\n-0e-99\n0x0p-3\n1.5\n").is_quiet();
}
