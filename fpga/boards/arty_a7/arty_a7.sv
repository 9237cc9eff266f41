// Exacta on Digilent's Arty A7: the clocks, the order of resets, and the LEDs.
//
// Reset:  at power-up and by the RESET button. The PHY is released first and the core after it.
// Timing: the core runs at 50 MHz, from the board's 100 MHz oscillator.

`default_nettype none

module arty_a7 #(
    // Bits 47:40 are first on the wire. Boards that share a network need one each.
    parameter logic [47:0] MacAddress = 48'h02_45_58_41_00_01,
    // The 35T has room for 4.
    parameter int          Lanes      = 16,
    // The PHY wants 167 ms of its reference clock before its reset ends.
    parameter int          PhyResetUs = 200_000,
    // Its own clocks then have this long to settle.
    parameter int          PhyWakeUs  = 1000,
    // The blinking LEDs change every 2^BlinkBits cycles of their clock.
    parameter int          BlinkBits  = 24
) (
    input  wire        clk_100mhz_i,
    input  wire        reset_ni,
    output logic [3:0] led_o,

    output logic       eth_ref_clk_o,
    output logic       eth_reset_no,
    output logic       eth_mdc_o,
    input  wire        eth_rx_clk_i,
    input  wire        eth_rx_dv_i,
    input  wire        eth_rx_er_i,
    input  wire  [3:0] eth_rxd_i,
    input  wire        eth_tx_clk_i,
    output logic       eth_tx_en_o,
    output logic [3:0] eth_txd_o
);
  localparam int CyclesPerUs = 50;
  localparam int PhyStarts = PhyResetUs * CyclesPerUs;
  localparam int CoreStarts = (PhyResetUs + PhyWakeUs) * CyclesPerUs;

  logic clk, locked;

  core_clock clock (
      .clk_100mhz_i,
      .clk_50mhz_o(clk),
      .locked_o   (locked)
  );

  // The PHY has no crystal. Its 25 MHz must keep running through a reset.
  always_ff @(posedge clk) eth_ref_clk_o <= !eth_ref_clk_o;

  // The PHY keeps the settings of its strap pins, so its management interface stays idle.
  assign eth_mdc_o = 1'b0;

  logic arst, core_rst_q;
  logic [$clog2(CoreStarts + 1)-1:0] age_q;

  synchronizer #(
      .ResetValue(1'b1)
  ) reset_sync (
      .clk_i (clk),
      .arst_i(!locked || !reset_ni),
      .d_i   (1'b0),
      .q_o   (arst)
  );

  always_ff @(posedge clk or posedge arst) begin
    if (arst) begin
      age_q <= '0;
      eth_reset_no <= 1'b0;
    end else begin
      if (int'(age_q) != CoreStarts) age_q <= age_q + 1'b1;
      if (int'(age_q) == PhyStarts) eth_reset_no <= 1'b1;
    end
  end

  always_ff @(posedge clk) core_rst_q <= int'(age_q) != CoreStarts;

  logic good_frame, bad_frame;

  exacta_core #(
      .MacAddress (MacAddress),
      .CyclesPerMs(1000 * CyclesPerUs),
      .Lanes      (Lanes)
  ) core (
      .clk_i       (clk),
      .rst_i       (core_rst_q),
      .mii_rx_clk_i(eth_rx_clk_i),
      .mii_rx_dv_i (eth_rx_dv_i),
      .mii_rx_er_i (eth_rx_er_i),
      .mii_rxd_i   (eth_rxd_i),
      .mii_tx_clk_i(eth_tx_clk_i),
      .mii_tx_en_o (eth_tx_en_o),
      .mii_txd_o   (eth_txd_o),
      .good_frame_o(good_frame),
      .bad_frame_o (bad_frame)
  );

  status_leds #(
      .BlinkBits(BlinkBits)
  ) leds (
      .clk_i       (clk),
      .rst_i       (core_rst_q),
      .phy_clk_i   (eth_rx_clk_i),
      .good_frame_i(good_frame),
      .bad_frame_i (bad_frame),
      .led_o
  );
endmodule

`default_nettype wire
