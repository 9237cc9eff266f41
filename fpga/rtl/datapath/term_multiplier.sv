// Turns operands into the flags and the exact pieces of their terms. A term of a sum is its operand
// times one. An f64 significand is two factors wide, so an f64 term has two pieces, or four in a
// dot product; any other has one, and a term that is zero or not finite has none.
//
// Reset:  synchronous.
// Timing: given operands at the pace of operand_gather, pieces are four cycles apart or more.

`default_nettype none

module term_multiplier
  import format_pkg::*;
  import datapath_pkg::*;
(
    input  wire          clk_i,
    input  wire          rst_i,
    input  wire layout_t layout_i,
    output logic         busy_o,

    input wire           operand_valid_i,
    input wire operand_t operand_i,

    output flags_t flags_o,  // of each term for one cycle, and otherwise zero
    output logic   piece_valid_o,
    output piece_t piece_o
);
  localparam operand_t One = '{significand: 53'd1, default: '0};

  function automatic logic [FactorBits-1:0] factor(logic [52:0] significand, logic high);
    return high ? FactorBits'(significand[52:FactorBits]) : significand[FactorBits-1:0];
  endfunction

  // Pairing. The next term's first operand arrives while this term's pieces are still being made.
  operand_t waiting_q, a_q, b_q;
  logic have_waiting_q, paired_q;
  logic [3:0] step_q;  // {half of b, half of a, cycle within the piece}
  logic completes_term, last_piece;

  assign completes_term = operand_valid_i && (have_waiting_q || !layout_i.dot);
  assign last_piece = layout_i.format != F64 || step_q[3:2] == {layout_i.dot, 1'b1};

  always_ff @(posedge clk_i) begin
    step_q <= step_q + 1'b1;
    if (last_piece) paired_q <= 1'b0;
    if (operand_valid_i) begin
      waiting_q <= operand_i;
      have_waiting_q <= !completes_term;
    end
    if (completes_term) begin
      a_q <= operand_i;
      b_q <= layout_i.dot ? waiting_q : One;
      paired_q <= 1'b1;
      step_q <= '0;
    end
    if (rst_i) {have_waiting_q, paired_q} <= '0;
  end

  logic negative, ordinary;

  assign negative = a_q.negative != b_q.negative;
  assign ordinary = a_q.sort == '0 && b_q.sort == '0;

  // Products, with registers on both sides of the multiplier.
  logic [FactorBits-1:0] x_q, y_q;
  logic [12:0] offset_q;
  logic negative_q, factors_valid_q;
  logic [5:0] halves_offset;

  assign halves_offset = &step_q[3:2] ? 6'(2 * FactorBits) : |step_q[3:2] ? 6'(FactorBits) : '0;
  assign busy_o = paired_q || factors_valid_q || piece_valid_o;

  always_ff @(posedge clk_i) begin
    x_q <= factor(a_q.significand, step_q[2]);
    y_q <= factor(b_q.significand, step_q[3]);
    offset_q <= 13'(a_q.offset) + 13'(b_q.offset) + 13'(halves_offset);
    negative_q <= negative;
    factors_valid_q <= paired_q && step_q[1:0] == 0 && ordinary;

    piece_o.magnitude <= x_q * y_q;
    piece_o.offset <= offset_q;
    piece_o.negative <= negative_q;
    piece_valid_o <= factors_valid_q;
    if (rst_i) {factors_valid_q, piece_valid_o} <= '0;
  end

  assign flags_o = paired_q && step_q == 0 ?
      product_flags(a_q.sort, b_q.sort, negative, is_posit(layout_i.format)) : '0;
endmodule

`default_nettype wire
