// Quotients and square roots for the rounder, one a cycle. Both find a bit in each stage, by taking
// a trial value from a remainder if it fits. IEEE's special cases serve the posits too, since the
// rounder makes an infinity NaR and −0 zero.
//
// Reset:  synchronous.
// Timing: a total comes 34 cycles after its divisor or radicand. A dividend comes before its divisor.

`default_nettype none

module divider
  import format_pkg::*;
  import datapath_pkg::*;
  import lanes_pkg::*;
(
    input wire          clk_i,
    input wire          rst_i,
    input wire format_e format_i,

    input wire work_e    work_i,
    // verilator lint_off UNUSEDSIGNAL
    input wire operand_t operand_i,
    // verilator lint_on UNUSEDSIGNAL

    output logic   valid_o,
    output total_t total_o
);
  // A quotient may start with a zero, and the rounder needs one bit more than a significand has.
  localparam int Bits = FactorBits + 2;

  // ±significand · 2^exponent, with the significand in [1, 2).
  typedef struct packed {
    sort_t                 sort;
    logic                  negative;
    exponent_t             exponent;
    logic [FactorBits-1:0] significand;
  } normal_t;

  // The numbers have Bits − 1 binary places, and the remainder stays below 8.
  typedef struct packed {
    logic            root;
    sort_t           sort;
    logic            negative;
    exponent_t       exponent;
    logic [Bits+1:0] remainder;
    logic [Bits-1:0] divisor;
    logic [Bits-1:0] found;
  } stage_t;

  // Two cycles normalize an operand.
  work_e [1:0] work_q;
  normal_t raw_q, normal_q, dividend_q;
  logic [4:0] zeros_q;

  always_ff @(posedge clk_i) begin
    work_q <= {work_q[0], work_i};
    if (work_i != Rest) begin
      raw_q <= '{
          sort: operand_i.sort,
          negative: operand_i.negative,
          exponent: value_quantum(format_i) + 13'(FactorBits - 1) + 13'(operand_i.offset),
          significand: operand_i.significand[FactorBits-1:0]
      };
      zeros_q <= '0;
      for (int i = 0; i < FactorBits; i++) begin
        if (operand_i.significand[i]) zeros_q <= 5'(FactorBits - 1 - i);
      end
    end
    if (work_q[0] != Rest) begin
      normal_q <= raw_q;
      normal_q.exponent <= raw_q.exponent - 13'(zeros_q);
      normal_q.significand <= raw_q.significand << zeros_q;
    end
    if (work_q[1] == Dividend) dividend_q <= normal_q;
    if (rst_i) work_q <= {Rest, Rest};
  end

  function automatic stage_t start_division(normal_t a, normal_t b);
    logic nan = a.sort.nan || b.sort.nan || a.sort.infinite && b.sort.infinite ||
        a.sort.zero && b.sort.zero;
    return '{
        root: 1'b0,
        sort: '{
            nan: nan,
            infinite: !nan && (a.sort.infinite || b.sort.zero),
            zero: !nan && (a.sort.zero || b.sort.infinite)
        },
        negative: !nan && a.negative != b.negative,
        exponent: a.exponent - b.exponent,
        remainder: {2'b0, a.significand, 2'b0},
        divisor: {b.significand, 2'b0},
        found: '0
    };
  endfunction

  function automatic stage_t start_root(normal_t x);
    logic nan = x.sort.nan || x.negative && !x.sort.zero;
    return '{
        root: 1'b1,
        sort: '{nan: nan, infinite: !nan && x.sort.infinite, zero: x.sort.zero},
        negative: !nan && x.negative,
        exponent: x.exponent >>> 1,
        remainder: {2'b0, x.significand, 2'b0} << x.exponent[0],
        divisor: {x.significand, 2'b0},  // A root has no use for it.
        found: '0
    };
  endfunction

  // The remainder is scaled by the bit's weight w. Adding w to a root q adds w·(2q + w) to its square.
  function automatic stage_t find_bit(stage_t stage, int place);
    logic [Bits:0] trial = stage.root ? {stage.found, 1'b0} | (Bits + 1)'(1) << place :
        (Bits + 1)'(stage.divisor);
    logic [Bits+2:0] less = (Bits + 3)'(stage.remainder) - (Bits + 3)'(trial);
    stage.found[place] = !less[Bits+2];
    stage.remainder = (less[Bits+2] ? stage.remainder : less[Bits+1:0]) << 1;
    return stage;
  endfunction

  // verilator lint_off UNUSEDSIGNAL
  function automatic total_t finish(stage_t stage);
    logic whole = stage.found[Bits-1];
    return '{
        sort: stage.sort,
        negative: stage.negative,
        exponent: stage.exponent - 13'(!whole),
        fraction: {whole ? stage.found[Bits-2:0] : {stage.found[Bits-3:0], 1'b0}, 24'b0},
        sticky: stage.remainder != 0
    };
  endfunction
  // verilator lint_on UNUSEDSIGNAL

  stage_t stages_q[Bits+1];
  logic [Bits:0] valid_q;
  logic starts;

  assign starts = work_q[1] == Divisor || work_q[1] == Radicand;

  always_ff @(posedge clk_i) begin
    {valid_o, valid_q} <= {valid_q, starts};
    if (starts || valid_q != 0) begin
      total_o <= finish(stages_q[Bits]);
      for (int i = Bits; i > 0; i--) stages_q[i] <= find_bit(stages_q[i-1], Bits - i);
      stages_q[0] <= work_q[1] == Radicand ? start_root(normal_q) : start_division(dividend_q, normal_q);
    end
    if (rst_i) {valid_o, valid_q} <= '0;
  end
endmodule

`default_nettype wire
