// The payload of a hello's reply, and the counters in it.
//
// Reset:  synchronous; it clears the counters.
// Timing: the counters follow their causes by a cycle.

`default_nettype none

module device_describer
  import protocol_pkg::*;
#(
    parameter int LeaseMs      = 2000,
    parameter int BufferFrames = 16,
    parameter int Lanes        = 16
) (
    input wire clk_i,
    input wire rst_i,

    input wire                  applied_i,
    input wire                  damaged_i,
    input wire                  replied_i,
    input wire status_e         status_i,   // of that reply
    input wire mac_pkg::drops_t drops_i,
    input wire                  live_i,

    output description_t description_o
);
  // Bit n is for code n.
  localparam logic [31:0] Operations = 32'b1111_1111_1110;
  localparam logic [31:0] Formats = 32'b0111_1110;
  localparam logic [31:0] LaneFormats = 32'b0110_0100;
  // Backwards, as a string's first character is its highest.
  localparam logic [127:0] Name = 128'("agpf-atcaxe");

  counters_t counters_q;

  always_ff @(posedge clk_i) begin
    if (applied_i) counters_q.applied <= counters_q.applied + 1'b1;
    if (damaged_i) counters_q.damaged <= counters_q.damaged + 1'b1;
    if (replied_i && status_i == Duplicate) counters_q.duplicates <= counters_q.duplicates + 1'b1;
    if (replied_i && status_i > Duplicate) counters_q.refused <= counters_q.refused + 1'b1;
    if (rst_i) counters_q <= '0;

    counters_q.link_errors <= drops_i.rx_error + drops_i.runt + drops_i.oversize + drops_i.bad_fcs;
    counters_q.overflows <= drops_i.overflow;
  end

  assign description_o = '{
          lanes: '{
              output_words: 16'(lanes_pkg::QueueWords),
              input_words: 16'(lanes_pkg::QueueWords),
              instructions: 16'(lanes_pkg::Instructions),
              totals: 16'(lanes_pkg::Totals),
              memory_words: 16'(lanes_pkg::MemoryWords),
              count: 16'(Lanes),
              formats: LaneFormats
          },
          counters: counters_q,
          name: Name,
          lease_live: 32'(live_i),
          lease_ms: 32'(LeaseMs),
          buffer_frames: 16'(BufferFrames),
          contexts: 16'(datapath_pkg::Contexts),
          result_formats: Formats,
          term_formats: Formats,
          operations: Operations
      };
endmodule

`default_nettype wire
