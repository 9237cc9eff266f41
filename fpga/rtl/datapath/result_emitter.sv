// Rounds the total whose digits leading_window has seen, and gives out the result as three words.
//
// Reset:  synchronous.
// Timing: the words are four cycles apart. The flags are taken at the start; the other inputs must
//         stay while it is busy.

`default_nettype none

module result_emitter
  import format_pkg::*;
  import datapath_pkg::*;
(
    input  wire  clk_i,
    input  wire  rst_i,
    input  wire  start_i,
    output logic busy_o,

    input wire layout_t   layout_i,
    input wire flags_t    flags_i,
    input wire window_t   window_i,
    input wire format_e   target_i,
    input wire rounding_e rounding_i,

    output logic        valid_o,
    output logic [31:0] word_o
);
  // The normalizer's three cycles, and the rounder's four.
  localparam logic signed [4:0] Latency = 5'sd7;

  flags_t flags_q;
  total_t total;
  result_t result;
  logic signed [4:0] cycle_q;

  total_normalizer total_normalizer (
      .clk_i,
      .enable_i(busy_o),
      .layout_i,
      .rounding_i,
      .flags_i(flags_q),
      .window_i,
      .total_o(total)
  );

  total_rounder total_rounder (
      .clk_i,
      .enable_i(busy_o),
      .format_i(target_i),
      .rounding_i,
      .total_i (total),
      .result_o(result)
  );

  assign valid_o = busy_o && cycle_q >= 0 && cycle_q[1:0] == 0;
  assign word_o = cycle_q[3] ? 32'(result.inexact) : result.value[32*cycle_q[2]+:32];

  always_ff @(posedge clk_i) begin
    cycle_q <= cycle_q + 5'sd1;
    if (cycle_q == 8) busy_o <= 1'b0;
    if (start_i) begin
      flags_q <= flags_i;
      cycle_q <= -Latency;
      busy_o  <= 1'b1;
    end
    if (rst_i) busy_o <= 1'b0;
  end
endmodule

`default_nettype wire
