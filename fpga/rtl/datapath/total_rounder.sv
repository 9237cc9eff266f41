// Rounds a total to any format. It spells the magnitude as an encoding with too many fraction bits,
// a head and then the fraction, and rounds that bit string. So a carry out of the fraction steps
// the exponent, and a posit's tie lies on the 33-bit posit between its neighbours.
//
// Reset:  none.
// Timing: a total a cycle, and its result four enabled cycles later. The format and the rounding
//         must stay meanwhile.

`default_nettype none

module total_rounder
  import format_pkg::*;
  import datapath_pkg::*;
(
    input  wire            clk_i,
    input  wire            enable_i,
    input  wire format_e   format_i,
    input  wire rounding_e rounding_i,  // Nearest, for a posit
    input  wire total_t    total_i,
    output result_t        result_o
);
  typedef struct packed {
    // An IEEE exponent field, or the end of a regime and then the exponent. Its top bit repeats
    // without end to the left.
    logic [11:0] head;
    logic [52:0] fraction;
    logic        sticky;
    logic [5:0]  excess;    // bits that the format lacks, apart from the fraction's last
  } spelling_t;

  function automatic spelling_t spell_ieee(int exponent_bits, int fraction_bits);
    exponent_t  bias = 13'((1 << (exponent_bits - 1)) - 1);
    logic [11:0] all_ones = 12'((1 << exponent_bits) - 1);
    logic [5:0] excess = 6'(52 - fraction_bits);
    exponent_t  subnormal_excess = 13'(excess) + 13'sd1 - bias - total_i.exponent;

    if (total_i.sort.nan) return {all_ones, 53'd1 << 52, 1'b0, excess};
    if (total_i.sort.infinite) return {all_ones, 53'd0, 1'b0, excess};
    if (total_i.sort.zero) return '0;
    // Just short of infinity rounds as anything beyond it does.
    if (total_i.exponent > bias) return {all_ones - 1'b1, {54{1'b1}}, excess};
    if (total_i.exponent > -bias) begin
      return {12'(total_i.exponent + bias), total_i.fraction, total_i.sticky, excess};
    end
    if (subnormal_excess > 63) subnormal_excess = 63;
    return {12'd1, total_i.fraction, total_i.sticky, 6'(subnormal_excess)};
  endfunction

  function automatic spelling_t spell_posit(int exponent_bits, int regime_bits);
    exponent_t   regime = total_i.exponent >>> exponent_bits;
    logic        ones = regime >= 0;
    logic [12:0] more = ones ? regime : ~regime;  // bits of the run after its first
    logic        terminated = more < 13'(regime_bits - 1);
    logic [5:0]  regime_length = terminated ? 6'(more) + 6'd2 : 6'(regime_bits);
    logic [11:0] exponent = 12'(total_i.exponent) & 12'((1 << exponent_bits) - 1);
    logic [11:0] head = {{11{ones}}, ones ^ terminated} << exponent_bits | exponent;
    logic [5:0]  excess = 6'(52 - 31 + exponent_bits) + regime_length;

    if (more >= 13'(regime_bits)) return {{65{ones}}, 1'b1, excess};
    return {head, total_i.fraction, total_i.sticky, excess};
  endfunction

  // First cycle: spell.
  spelling_t spelling_q;
  sort_t [2:0] sort_q;
  logic [2:0] negative_q;

  always_ff @(posedge clk_i) begin
    if (enable_i) begin
      sort_q <= {sort_q[1:0], total_i.sort};
      negative_q <= {negative_q[1:0], total_i.negative};
      case (format_i)
        F64:     spelling_q <= spell_ieee(11, 52);
        F32:     spelling_q <= spell_ieee(8, 23);
        F16:     spelling_q <= spell_ieee(5, 10);
        BF16:    spelling_q <= spell_ieee(8, 7);
        Posit32: spelling_q <= spell_posit(2, 31);
        default: spelling_q <= spell_posit(5, 6);
      endcase
    end
  end

  // Second cycle: cut.
  logic [62:0] cut_q;
  logic half_q, sticky_q;

  always_ff @(posedge clk_i) begin
    if (enable_i) begin
      automatic logic signed [64:0] bits = {spelling_q.head, spelling_q.fraction};
      {cut_q, half_q} <= 64'(bits >>> spelling_q.excess);
      sticky_q <= spelling_q.sticky || (bits & ~({65{1'b1}} << spelling_q.excess)) != 0;
    end
  end

  // Third cycle: decide.
  logic [62:0] floor_q;
  logic grow_q, inexact_q;

  always_ff @(posedge clk_i) begin
    if (enable_i) begin
      floor_q   <= cut_q;
      inexact_q <= half_q || sticky_q;
      case (rounding_i)
        Nearest:    grow_q <= half_q && (sticky_q || cut_q[0]);
        Down:       grow_q <= (half_q || sticky_q) && negative_q[1];
        Up:         grow_q <= (half_q || sticky_q) && !negative_q[1];
        TowardZero: grow_q <= 1'b0;
      endcase
      // A non-zero real never becomes a posit's zero or NaR.
      if (is_posit(format_i) && cut_q[30:0] == '0) {grow_q, inexact_q} <= '1;
      if (is_posit(format_i) && cut_q[30:0] == '1) grow_q <= 1'b0;
    end
  end

  // Fourth cycle: step, and apply the sign. A posit's is a two's complement: −(x + g) = ~x + !g.
  always_ff @(posedge clk_i) begin
    if (enable_i) begin
      automatic logic complement = is_posit(format_i) && negative_q[2];
      automatic logic [62:0] stepped = (floor_q ^ {63{complement}}) + 63'(grow_q != complement);

      result_o.inexact <= inexact_q;
      case (value_size_log2(format_i))
        3:       result_o.value <= {negative_q[2], stepped};
        2:       result_o.value <= {32'b0, negative_q[2], stepped[30:0]};
        default: result_o.value <= {48'b0, negative_q[2], stepped[14:0]};
      endcase
      if (is_posit(format_i) && sort_q[2] != '0) begin
        result_o <= '{value: {32'b0, !sort_q[2].zero, 31'b0}, inexact: sort_q[2].infinite};
      end
    end
  end
endmodule

`default_nettype wire
