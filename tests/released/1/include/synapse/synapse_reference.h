/* What a device's id says in the reference library. The API has no call for its PCI bus id. */
#ifndef SYNAPSE_REFERENCE_H
#define SYNAPSE_REFERENCE_H

#include <stdio.h>

#include "synapse_api_types.h"

#define SYN_REFERENCE_DEVICES_PER_TYPE 8
#define SYN_PCI_BUS_ID_SIZE 24

static inline synDeviceType syn_reference_device_type(synDeviceId device) {
  return device < SYN_REFERENCE_DEVICES_PER_TYPE ? synDeviceGaudi2 : synDeviceGaudi;
}

/* `bus_id` has room for SYN_PCI_BUS_ID_SIZE bytes. */
static inline void syn_reference_pci_bus_id(synDeviceId device, char* bus_id) {
  (void)snprintf(bus_id, SYN_PCI_BUS_ID_SIZE, "0000:%02x:00.0", 0x10 + device);
}

#endif
