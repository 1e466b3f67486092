target_link_options(test_guest_places PRIVATE LINKER:--wrap=pmci_event_open)
