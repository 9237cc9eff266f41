//! The ways in which programs and agencies write a table around its numbers.

use crate::support::{Shell, pipe};

#[test]
fn an_escape_makes_the_next_mark_plain_text() {
    let cells = [
        (r#""say \"hi\", twice""#, r#""say ""hi"", twice""#),
        (r#""both \" and """"#, r#""both "" and """"#),
        (r#""ends in \\""#, r"ends in \"),
        (r"one\,two", "\"one,two\""),
        (r#"\"open"#, r#""""open""#),
        (r#"a\,"b"#, r#""a,""b""#),
        (r"C:\temp", r"C:\temp"),
    ];
    for (cell, key) in cells {
        let table = format!("k,x\n{cell},1\n{cell},\\N\n{cell},20\n");
        pipe(r"sum --by k --escape \ --skip-missing", table)
            .prints(&format!("k,column,sum\n{key},x,21.0"));
    }
    pipe(r"sum -c x --escape \", "k x\na\\ b   1\nc\\\nd 2\n").prints("3.0");
    pipe("sum -c x --escape \"", "k,x\n\"a\"\"\",1\n\"b\",2\n").prints("3.0");
    pipe("sum", "k,x\n\"a \\\"b\\\" c\",1\n").refuses(&["line 2", "--escape"]);
    pipe("sum", "k,x\na,1\nb\\,c,1\n").refuses(&["line 3", "--escape"]);
    pipe("sum --escape : --delimiter :", "").refuses(&["both"]);
}

#[test]
fn an_escaped_line_end_stays_in_its_row_whatever_the_chunks() {
    let table = format!("x,note\n{}", "1,a\\\n5\\,b\n2,c\n".repeat(60_000));
    for threads in [1, 3] {
        pipe(&format!(r"sum -c x --escape \ --threads {threads}"), &table).prints("180000.0");
    }
}

#[test]
fn comments_may_have_several_marks() {
    let plot = "# run 3\n@ xaxis label \"t\"\n@ view 0.15, 0.85\n0 1.25\n# restart\n1 2\n@ end\n";
    pipe("sum -c 2 --comment # --comment @", plot).prints("3.25");
    pipe("sum -c 2", plot).refuses(&["--comment @"]);
}

const SUMS: &str = "column,sum\nx,4.5\ny,30.0";

/// The table with each delimiter in place of its commas, and each line end.
fn in_every_dialect(table: &str) -> [String; 3] {
    [(",", "\n"), (";", "\r\n"), ("\t", "\r")]
        .map(|(delimiter, end)| table.replace(',', delimiter).replace('\n', end))
}

#[test]
fn a_delimiter_may_end_the_rows_or_the_header_alone() {
    for table in in_every_dialect("Report\n\nx,y\n1.5,10,\n3,20,\n") {
        pipe("sum", &table).prints(SUMS).says(&["ends each row"]);
    }
    pipe("sum", "x,y,\n1.5,10\n3,20\n").prints(SUMS);
    pipe("sum --header -c 2024", "k,2024\na,1,\nb,2,\n").prints("3.0");
    pipe("sum --header -c 2024", "k,2023,2024\na,5,1,\nb,6,2,\n").prints("3.0");
    let shell = Shell::with(&[("a", "x,y\n1.5,10,\n"), ("b", "y,x\n20,3\n")]);
    shell.run("sum a b").prints(SUMS);

    // The extra cell may be half of a number.
    pipe("sum -c y", "x,y\n1,2,\n3,4,5\n").refuses(&["line 2", "3 cells"]);
    let late = format!("x,y\n{}3,4,5\n1,2,\n", "1,2,\n".repeat(1000));
    pipe("sum -c y", late).refuses(&["line 1002", "\"5\"", "past the header"]);
}

#[test]
fn row_names_under_a_shorter_header_are_not_summed() {
    let tables = [
        "\"x\" \"y\"\n\"7\" 1.5 10\n\"4\" 3 200e-1\n",
        "\"x\",\"y\"\n\"a\",1.5,10\n\"b\",3.0,20\n",
        "x\ty\n1\t1.5\t10\n2\t3\t20\n",
        "    x  y\n1 1.5 10\n2 3.0 20\n",
    ];
    for table in tables {
        pipe("sum", table).prints(SUMS).says(&["--row-names"]);
    }
    let genes = "x\ty\nabc1\t1.5\t10\nxyz2\t3\t20\n";
    pipe("sum", genes).refuses(&["line 2", "--row-names"]);
    pipe("sum --row-names", genes).prints(SUMS).is_quiet();
    pipe("sum --row-names -c y --by 1", genes).prints("1,column,sum\nabc1,y,10.0\nxyz2,y,20.0");
    pipe("sum --row-names", "\"\",\"x\",\"y\"\n\"1\",1.5,10\n\"2\",3,20\n").prints(SUMS);

    for split in
        ["id,v\n1,1,5\n2,2,5\n", "\"k\",\"v\"\n\"a\",1,5\n\"b\",2,5\n", "v\n1 234\n2 500\n"]
    {
        pipe("sum -c v", split).refuses(&["line 2", "--thousands"]);
    }
    pipe("sum", "id v\n1 12.5 kg\n2 3 kg\n").refuses(&["line 2", "3 cells"]);
}

#[test]
fn a_row_of_units_is_skipped_and_a_faulty_row_is_not() {
    for units in ["s,m", "[km/h],(°C)", ",degrees_north", "1/s,%", "EUR,kWh"] {
        for table in in_every_dialect(&format!("x,y\n{units}\n1.5,10\n3,20\n")) {
            pipe("sum", table).prints(SUMS).says(&["row of units"]);
        }
    }
    pipe("sum", "x,y\nms,kg,\n1.5,10,\n3,20,\n").prints(SUMS);
    for row in ["Ohio,(S)", "a,oops", "kg,NA", "2024-01-05,kg", "kg,-", "a,$ -"] {
        pipe("sum", format!("k,v\n{row}\nb,2\n")).refuses(&["line 2"]);
    }
    pipe("sum", "k,v\nb,2\ns,kg\n").refuses(&["line 3"]);
}

#[test]
fn a_named_column_finds_its_header_under_a_preamble() {
    let agency = "\"Source\",\"Survey\",\n\n\"Updated\",\"2025-03-01\",\n\n\
                  \"Land\",\"Series\",\"1999\",\"2000\",\n\"X\",\"Area\",\"5\",\"1.5\",\n\"Y\",\"Area\",\"6\",\"2\",\n";
    for table in in_every_dialect(agency) {
        pipe("sum -c 2000", &table).prints("3.5").says(&["2 title lines", "as the header"]);
        pipe("sum --header", &table).prints("column,sum\n1999,11.0\n2000,3.5");
        pipe("sum", &table).refuses(&["--header", "--skip-rows"]);
    }
    let bank = "Konto;4711\nSaldo;1.000,25 €\n\nTag;Text;Betrag\n02.01.;a;-3,25\n03.01.;b;10,50\n";
    pipe("sum -c Betrag", bank).prints("7.25").says(&["2 title lines"]);
    // A small number is a column's place, and rows as wide as the header are data.
    pipe("sum -c 2", "1,2\n30,40\n").prints("42.0");
    pipe("sum -c y", "1,2\nx,y\n3,4\n").refuses(&["no column"]);
}

#[test]
fn a_label_that_only_ends_in_total_is_data() {
    pipe("sum -c v", "k,v\n\"Births, total\",1\n\"Deaths, total\",2\n").prints("3.0").is_quiet();
    pipe("sum", "k,v\na,1\nb,2\nYear total,3\n").prints("6.0").says(&["equals the sum"]);
    for label in ["Grand Total", "Sub-total", "Total due"] {
        pipe("sum", format!("k,v\na,1\n{label},2\n")).refuses(&["--skip-footer"]);
    }
}
