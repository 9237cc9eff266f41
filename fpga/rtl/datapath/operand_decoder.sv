// Decodes an operand of any format.
//
// Reset:  synchronous.
// Timing: an IEEE operand takes one cycle, and a posit three.

`default_nettype none

module operand_decoder
  import format_pkg::*;
  import datapath_pkg::*;
(
    input  wire          clk_i,
    input  wire          rst_i,
    input  wire format_e format_i,
    output logic         busy_o,

    input wire        valid_i,
    input wire [63:0] raw_i,    // with the sign in bit 63

    output logic     valid_o,
    output operand_t operand_o
);
  operand_t ieee, posit;
  logic [1:0] posit_valid_q;

  ieee_decoder ieee_decoder (
      .clk_i,
      .format_i,
      .valid_i  (valid_i && !is_posit(format_i)),
      .raw_i,
      .operand_o(ieee)
  );

  posit_decoder posit_decoder (
      .clk_i,
      .bounded_i(format_i == BPosit32),
      .valid_i  ({posit_valid_q, valid_i && is_posit(format_i)}),
      .raw_i    (raw_i[63:32]),
      .operand_o(posit)
  );

  assign busy_o = posit_valid_q != 0 || valid_o;
  assign operand_o = is_posit(format_i) ? posit : ieee;

  always_ff @(posedge clk_i) begin
    posit_valid_q <= {posit_valid_q[0], valid_i && is_posit(format_i)};
    valid_o <= is_posit(format_i) ? posit_valid_q[1] : valid_i;
    if (rst_i) {posit_valid_q, valid_o} <= '0;
  end
endmodule

`default_nettype wire
