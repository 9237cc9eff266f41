// The whole device, from MII pins to MII pins, with no vendor's primitive in it.
//
// Reset:  synchronous, four cycles or more; it ends the lease and clears the counters.
// Timing: clk_i runs at CyclesPerMs. Below 50 MHz the datapath may fall behind a 100 Mb/s wire.

`default_nettype none

module exacta_core #(
    // Bits 47:40 are first on the wire.
    parameter logic [47:0] MacAddress  = 48'h02_45_58_41_00_01,
    parameter int          CyclesPerMs = 50_000,
    parameter int          LeaseMs     = 2000,
    // 1, 2, 4, 8 or 16.
    parameter int          Lanes       = 16
) (
    input wire clk_i,
    input wire rst_i,

    input  wire        mii_rx_clk_i,
    input  wire        mii_rx_dv_i,
    input  wire        mii_rx_er_i,
    input  wire  [3:0] mii_rxd_i,
    input  wire        mii_tx_clk_i,
    output logic       mii_tx_en_o,
    output logic [3:0] mii_txd_o,

    // One cycle for each frame that reaches the engine, and for each that it or the MAC drops.
    output logic good_frame_o,
    output logic bad_frame_o
);
  // The client's window is 12 frames; the rest is room for its reads and for other hosts.
  localparam int BufferFrames = 16;

  logic rx_valid, rx_release, tx_valid, tx_last, tx_ready, dropped, malformed;
  mac_pkg::offset_t rx_length, rx_offset;
  logic [7:0] rx_data, tx_data;
  mac_pkg::drops_t drops;

  mac #(
      .MacAddress(MacAddress),
      .RxFrames  (BufferFrames)
  ) mac (
      .clk_i,
      .rst_i,
      .mii_rx_clk_i,
      .mii_rx_dv_i,
      .mii_rx_er_i,
      .mii_rxd_i,
      .mii_tx_clk_i,
      .mii_tx_en_o,
      .mii_txd_o,
      .rx_valid_o  (rx_valid),
      .rx_length_o (rx_length),
      .rx_offset_i (rx_offset),
      .rx_data_o   (rx_data),
      .rx_release_i(rx_release),
      .tx_valid_i  (tx_valid),
      .tx_data_i   (tx_data),
      .tx_last_i   (tx_last),
      .tx_ready_o  (tx_ready),
      .drops_o     (drops),
      .accepted_o  (good_frame_o),
      .dropped_o   (dropped)
  );

  engine #(
      .MacAddress  (MacAddress),
      .CyclesPerMs (CyclesPerMs),
      .LeaseMs     (LeaseMs),
      .BufferFrames(BufferFrames),
      .Lanes       (Lanes)
  ) engine (
      .clk_i,
      .rst_i,
      .rx_valid_i  (rx_valid),
      .rx_length_i (rx_length),
      .rx_offset_o (rx_offset),
      .rx_data_i   (rx_data),
      .rx_release_o(rx_release),
      .tx_valid_o  (tx_valid),
      .tx_data_o   (tx_data),
      .tx_last_o   (tx_last),
      .tx_ready_i  (tx_ready),
      .drops_i     (drops),
      .bad_frame_o (malformed)
  );

  assign bad_frame_o = dropped || malformed;
endmodule

`default_nettype wire
