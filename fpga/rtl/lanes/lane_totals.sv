// A lane's exact totals. The words of a sweep are added to one of them, or to zero, and the leading
// digits of the sum are kept for the rounder.
//
// Reset:  synchronous; it leaves the totals as they are.
// Timing: word_i belongs to the slot of two cycles ago. swept_o changes four cycles after the flags'
//         slot. The link reads and writes only between sweeps, and its word takes two cycles.

`default_nettype none

module lane_totals
  import format_pkg::*;
  import datapath_pkg::*;
  import lanes_pkg::*;
(
    input wire clk_i,
    input wire rst_i,

    // The slot, and those of the three cycles before.
    // verilator lint_off UNUSEDSIGNAL
    input  wire slot_t [3:0] slot_i,
    // verilator lint_on UNUSEDSIGNAL
    input  wire [31:0]       word_i,
    output swept_t           swept_o,

    // The link reads through the slots, as a sweep with a total that is not valid.
    output logic [31:0]          stored_o,
    input  wire                  link_write_i,
    input  wire totals_address_t write_address_i,  // the link's, or the oldest slot's
    input  wire [31:0]           link_word_i
);
  // A sweep writes three words behind where it reads.
  (* no_rw_check *) logic [31:0] words[Totals*TotalWords];
  logic [31:0] read_q, sum_q;
  logic carry_q;
  window_t window;

  always_ff @(posedge clk_i) begin
    if (slot_i[0].with_total) read_q <= words[slot_i[0].address];
    stored_o <= slot_i[1].with_total ? read_q : '0;
    if (link_write_i || slot_i[3].valid && slot_i[3].with_total) begin
      words[write_address_i] <= slot_i[3].valid ? sum_q : link_word_i;
    end
  end

  always_ff @(posedge clk_i) begin
    if (slot_i[2].valid) begin
      // Flags merge by OR, which is a sum once those in both words are dropped from one.
      automatic logic [4:0] in_both = slot_i[2].flags ? stored_o[4:0] : '0;
      {carry_q, sum_q} <= 33'(stored_o) + 33'({word_i[31:5], word_i[4:0] & ~in_both}) + 33'(carry_q);
    end
    if (slot_i[2].last_digit || rst_i) carry_q <= 1'b0;
    if (slot_i[3].flags) swept_o <= '{flags: sum_q[4:0], window: window};
  end

  leading_window #(
      .Digits(2)
  ) leading_window (
      .clk_i,
      .start_i (slot_i[3].flags || rst_i),
      .first_i ('0),
      .valid_i (slot_i[3].valid),
      .digit_i (sum_q),
      .window_o(window)
  );
endmodule

`default_nettype wire
