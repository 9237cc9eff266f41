// The input and output queues, as far as the passes have really come.
//
// Reset:  synchronous; it empties both.
// Timing: a word comes three cycles after its address.

`default_nettype none

module lane_queues
  import lanes_pkg::*;
(
    input wire clk_i,
    input wire rst_i,

    // The link appends inputs, and a pass reads them from the oldest.
    output logic          has_room_o,
    input  wire           append_i,
    input  wire [31:0]    appended_i,
    input  wire address_t input_address_i,
    output logic [31:0]   input_o,
    input  wire           drop_i,
    input  wire queued_t  dropped_i,

    // The lanes append outputs, and the link reads them by position.
    input  wire         result_valid_i,
    input  wire [31:0]  result_i,
    input  wire [31:0]  position_i,
    output logic        is_made_o,       // a cycle after the position
    output logic [31:0] output_o
);
  // The ports of each meet at one address only when the word that is read goes unused.
  (* no_rw_check *) logic [31:0] inputs[QueueWords], outputs[QueueWords];
  // One bit more than an address tells full from empty.
  queued_t oldest_q, free_q;
  logic [31:0] made_q, input_q, output_q;
  address_t input_address_q, output_address_q;

  assign has_room_o = (free_q ^ oldest_q) != queued_t'(QueueWords);

  always_ff @(posedge clk_i) begin
    if (append_i) inputs[address_t'(free_q)] <= appended_i;
    input_address_q <= address_t'(oldest_q) + input_address_i;
    input_q <= inputs[input_address_q];
    input_o <= input_q;

    if (result_valid_i) outputs[address_t'(made_q)] <= result_i;
    output_address_q <= address_t'(position_i);
    output_q <= outputs[output_address_q];
    output_o <= output_q;
    is_made_o <= $signed(position_i - made_q) < 0;

    if (append_i) free_q <= free_q + 1'b1;
    if (drop_i) oldest_q <= oldest_q + dropped_i;
    if (result_valid_i) made_q <= made_q + 1'b1;
    if (rst_i) {oldest_q, free_q, made_q} <= '0;
  end
endmodule

`default_nettype wire
