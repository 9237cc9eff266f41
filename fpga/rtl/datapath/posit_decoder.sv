// Decodes a posit32 or a bposit32. A standard posit is a bounded one whose regime may fill the
// word.
//
// Reset:  none.
// Timing: the operand is ready three cycles after its encoding, and holds.

`default_nettype none

module posit_decoder
  import format_pkg::*;
  import datapath_pkg::*;
(
    input  wire        clk_i,
    input  wire        bounded_i,
    input  wire [2:0]  valid_i,    // now, and in each of the two cycles before
    input  wire [31:0] raw_i,
    output operand_t   operand_o
);
  typedef struct packed {
    logic        negative;
    logic [30:0] bits;
  } magnitude_t;

  // First cycle: the absolute value.
  magnitude_t absolute_q;

  always_ff @(posedge clk_i) begin
    if (valid_i[0]) absolute_q <= {raw_i[31], raw_i[31] ? -raw_i[30:0] : raw_i[30:0]};
  end

  // Second cycle: the run of equal bits that is the regime.
  magnitude_t measured_q;
  logic [4:0] run_q;
  logic [4:0] rest_q;  // bits after the run and its terminator, if it has one
  logic [4:0] fraction_bits_q;  // those of them that the exponent leaves

  always_ff @(posedge clk_i) begin
    if (valid_i[1]) begin
      measured_q <= absolute_q;
      {run_q, rest_q, fraction_bits_q} <= bounded_i ? {5'd6, 5'd25, 5'd20} : {5'd31, 5'd0, 5'd0};
      for (int run = 30; run > 0; run--) begin
        if (absolute_q.bits[30-run] != absolute_q.bits[30] && (run < 6 || !bounded_i)) begin
          {run_q, rest_q} <= {5'(run), 5'(30 - run)};
          fraction_bits_q <= 5'(bounded_i ? 25 - run : run < 28 ? 28 - run : 0);
        end
      end
    end
  end

  // Third cycle: the fields. The fraction stays where it is, under a mask, so that every offset is a
  // whole number of quanta.
  function automatic operand_t decode();
    // Exponent bits that fall off the end of the word are zeros.
    logic [4:0] after_regime = 5'({measured_q.bits, 5'b0} >> rest_q);
    logic signed [5:0] regime = measured_q.bits[30] ? 6'(run_q) - 6'd1 : -6'(run_q);
    exponent_t scale = bounded_i ? {8'(regime), after_regime} : {11'(regime), after_regime[4:3]};
    exponent_t quantum = value_quantum(bounded_i ? BPosit32 : Posit32);
    logic [FactorBits-1:0] hidden = FactorBits'(1) << fraction_bits_q;
    logic [FactorBits-1:0] fraction_mask = ~({FactorBits{1'b1}} << fraction_bits_q);
    logic empty = measured_q.bits == 0;

    return '{
        sort: '{nan: empty && measured_q.negative, infinite: 1'b0, zero: empty && !measured_q.negative},
        negative: measured_q.negative,
        significand: {25'b0, hidden | measured_q.bits[FactorBits-1:0] & fraction_mask},
        offset: 11'(scale - (quantum + 13'(fraction_bits_q)))
    };
  endfunction

  always_ff @(posedge clk_i) if (valid_i[2]) operand_o <= decode();
endmodule

`default_nettype wire
