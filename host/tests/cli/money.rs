//! Amounts as banks export them, and flags after a number.

use crate::support::{Shell, pipe};

/// A table whose column `v` has these cells.
fn column(cells: &[&str]) -> String {
    cells.iter().fold("k\tv\n".into(), |table, cell| format!("{table}a\t{cell}\n"))
}

#[test]
fn money_is_read_with_a_note_in_any_table() {
    // Each is 1234.5, -34.25 and 7.
    let styles = [
        (["$1,234.50", "-$34.25", "$7"], "currency"),
        (["$ 1,234.50", "$ (34.25)", "7.00"], "brackets"),
        (["USD 1,234.50", "USD -34.25", "7 USD"], "currency"),
        (["1.234,50 €", "−34,25 €", "7 EUR"], "decimal commas"),
        (["1 234,50 kr", "-34,25 kr", "7 kr"], "grouped"),
        (["1\u{202f}234,50\u{a0}€", "(34,25\u{a0}€)", "7\u{a0}€"], "grouped"),
        (["CHF 1'234.50", "CHF-34.25", "CHF 7"], "grouped"),
        (["1.234,50", "34,25-", "7"], "trailing minus"),
    ];
    for (cells, note) in styles {
        let [a, b, c] = cells;
        let tables = [
            column(&cells),
            format!("k;v\r\nx;{a}\r\ny;{b}\r\nz;{c}"),
            format!("v,k\n\"{a}\",x\n\"{b}\",y\n\"{c}\",z\n"),
            format!("v\n{a}\n{b}\n{c}\n"),
        ];
        for (table, terms) in tables.iter().zip(["f64", "decimal", "f32", "f64"]) {
            pipe(&format!("sum --as {terms}"), table).prints("1207.25").says(&[note]);
        }
    }
    pipe("sum --as decimal", column(&["₹12,34,567.10", "₹0.20"])).prints("1234567.3");
    pipe("sum", b"k;v\na;1\xa0234,50\xa0\x80\nb;-3,25 \x80\n").prints("1231.25");
    pipe("sum", "-$ 5.25\n$ 3.00\n").prints("-2.25");
    pipe("sum --missing -999 --skip-missing", column(&["($999.00)", "$2"])).prints("2.0");
}

#[test]
fn every_command_reads_money() {
    let shell = Shell::with(&[("a", "p;q\n$2.50;4\n($1.25);2\n"), ("x", "2\n10\n")]);
    shell.run("dot a").prints("7.5");
    shell.run("cumsum a -c p").prints("p\n2.5\n1.25");
    shell.run("stats a --weights q").prints("column,count,mean\np,2,1.25");
    shell.run("matmul a x").prints("45.0\n17.5").says(&["brackets"]);
}

#[test]
fn an_amount_that_could_be_another_number_names_the_option() {
    let cases: [(&[&str], &str, &str); 8] = [
        (&["$1,234"], "--thousands ,", "1234.0"),
        (&["$2.50", "$1,234"], "--thousands ,", "1236.5"),
        (&["1,250 €"], "--decimal-comma", "1.25"),
        (&["1.250 €", "7 €"], "--thousands .", "1257.0"),
        (&["(1.250)"], "--thousands ,", "-1.25"),
        (&["1.250-"], "--thousands .", "-1250.0"),
        (&["1 234", "5"], "--thousands", ""),
        (&["2,5 €", "1.250 €"], "--thousands .", "1252.5"),
    ];
    for (cells, option, settled) in cases {
        pipe("sum", column(cells)).refuses(&[option]);
        if !settled.is_empty() {
            pipe(&format!("sum {option}"), column(cells)).prints(settled);
        }
    }
    for (proof, sum) in [("2.5", "1.25"), ("$2.50", "1.25"), ("1,000,000", "999998.75")] {
        pipe("sum", column(&["(1.250)", proof])).prints(sum);
    }
    pipe("sum -c v", "v;w\n$1,250;1,5\n").refuses(&["ambiguous", "--decimal-comma"]);
    for split in ["a,$1,234.50\nb,$2,345.00\n", "a 1 234,50 €\nb 2 345,00 €\n"] {
        pipe("sum", split).refuses(&["ambiguous", "--delimiter"]);
    }
    pipe("sum --decimal-comma", "1 5 USD\n").prints("column,sum\n1,1.0\n2,5.0");
    pipe("sum --decimal-comma", "Net pay\n1 234,50 €\n2 000,00 €\n").prints("3234.5");
    pipe("sum", "1 234.5 kr\n2 000 kr\n").refuses(&["ambiguous", "--thousands space"]);
    pipe("sum --thousands space", "1 234.5 kr\n2 000 kr\n").prints("3234.5");
    pipe("sum -c 3", "a,$5,3\nb,$6,4\n").prints("7.0");
    pipe("sum", "1,50 €\n2,75 €\n").refuses(&["ambiguous", "--decimal-comma"]);
    pipe("sum --decimal-comma", "1,50 €\n2,75 €\n").prints("4.25");
    pipe("sum", "$1,200.50\n$2,000.25\n").refuses(&["ambiguous", "--thousands ,"]);
    pipe("sum --thousands ,", "$1,200.50\n$2,000.25\n").prints("3200.75");
}

#[test]
fn what_has_no_one_value_is_refused() {
    let cases = [
        ("(5)-", "second sign"),
        ("-(5)", "second sign"),
        ("12,-", "mark"),
        ("$5 USD", "currency"),
        ("$1.2M", "scale"),
        ("$1e5", "mark"),
        ("5%", "percent"),
        ("5 CR", "credit"),
        ("5 m", "unit or scale"),
        ("1.234,56", "--decimal-comma"),
        ("1,23.5", "not a number"),
    ];
    for (cell, word) in cases {
        pipe("sum", column(&["1.5", cell])).refuses(&["line 3", cell, word]);
    }
}

#[test]
fn a_column_has_one_currency_in_every_chunk_and_file() {
    let rows = "a\t1.5\n".repeat(100_000);
    let table = format!("k\tv\n{rows}a\t$1\n{rows}a\t£1\n{rows}a\t¥1\n");
    for threads in [1, 3] {
        pipe(&format!("sum --threads {threads}"), &table)
            .refuses(&["line 200003: \"£1\" is in another currency than \"$1\" (line 100002)"]);
    }
    let shell =
        Shell::with(&[("a", "x,y\n$1,€2\n"), ("b", "y,x\n€20,$10\n"), ("c", "x,y\n€1,€2\n")]);
    shell.run("sum a b").prints("column,sum\nx,11.0\ny,22.0");
    shell.run("sum a b c").refuses(&["c: line 2", "a: line 2", "\"x\""]);
    pipe("sum --by 2", "5 USD\n6 EUR\n").prints("2,column,sum\nUSD,1,5.0\nEUR,1,6.0");
}

#[test]
fn grouping_in_one_file_is_evidence_against_another() {
    let (grouped, doubtful) = (column(&["1.200,50 €"]), column(&["1.250"]));
    let shell = Shell::with(&[("grouped", &grouped), ("doubtful", &doubtful)]);
    shell.run("sum grouped doubtful").refuses(&["\"1.250\" is ambiguous", "1.200,50"]);
    shell.run("sum grouped doubtful --thousands .").prints("2450.5");
    // An address in a column that is not read says nothing of the numbers.
    pipe("sum -c v", "host;v\n10.100.200.250;1.250\n").prints("1.25");
}

#[test]
fn only_the_flags_that_are_named_are_dropped() {
    let table = "unit,geo\\time\t2021 \t2022 \nT,AT\t1.5 p\t2 bp\nT,BE\t: c\t30e\nT,CZ\t: \t1e2 \n";
    let args = "sum -c 2021 -c 2022 --missing : --skip-missing";
    pipe(&format!("{args} --flags bcep"), table).prints("column,sum\n2021,1.5\n2022,132.0");
    pipe(&format!("{args} --flags cep"), table).refuses(&["\"2 bp\"", "--flags"]);
    pipe(args, table).refuses(&["\"1.5 p\"", "--flags"]);
    pipe("sum --flags pf", column(&["12 p", "0x1f"])).prints("43.0");
    pipe("sum --flags CR", column(&["100.00 CR", "40.00 CR"])).prints("140.0");
    pipe("sum --flags CR", column(&["100.00 CR", "40.00 DR"])).refuses(&["\"40.00 DR\"", "debit"]);
    let late = format!("note,x\n{}12 p,1\nnone,1\n", "none,1\n".repeat(100_000));
    pipe("sum --flags p", late).refuses(&["line 100002", "had none"]);
}

#[test]
fn a_column_of_currencies_stays_apart_from_the_amounts() {
    for delimiter in [",", ";", "\t", "|", " ", " \t"] {
        for table in ["v,in\n5,USD\n6,EUR\n", "in,v\n$,5\n€,6\n"] {
            for args in ["sum", "sum -c v", "sum --thousands ,"] {
                pipe(args, table.replace(',', delimiter)).prints("11.0");
            }
        }
    }
}
