// Watches the digits of a total go by from the lowest, and keeps the leading ones. The sign comes
// last, but is not needed: a digit leads, so far, unless it only extends the sign of the one below.
//
// Reset:  none; start it before use.
// Timing: the window is complete the cycle after the last digit, and holds until the next start.

`default_nettype none

module leading_window
  import datapath_pkg::*;
#(
    // With two, the window ends in zeros, and has enough bits only for a 32-bit format.
    parameter int Digits = 3
) (
    input wire              clk_i,
    input wire              start_i,
    input wire limb_index_t first_i,  // the index of the first digit; all below it are zero

    input wire        valid_i,
    input wire [31:0] digit_i,

    output window_t window_o
);
  localparam int BelowBits = 32 * (Digits - 1);

  limb_index_t index_q;
  logic [BelowBits-1:0] below_q;
  logic sticky_q;

  always_ff @(posedge clk_i) begin
    if (valid_i) begin
      index_q  <= index_q + 1'b1;
      below_q  <= BelowBits'({digit_i, below_q} >> 32);
      sticky_q <= sticky_q || below_q[31:0] != 0;
      if (digit_i != {32{below_q[BelowBits-1]}}) begin
        window_o <= '{
            digits: 96'({digit_i, below_q}) << 32 * (3 - Digits),
            sticky: sticky_q,
            top: index_q
        };
      end
    end
    if (start_i) begin
      index_q <= first_i;
      {below_q, sticky_q, window_o} <= '0;
    end
  end
endmodule

`default_nettype wire
