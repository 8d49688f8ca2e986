<?xml version="1.0" encoding="UTF-8"?>
<!-- Adds shared memory that holds a tick's images. It changes nothing of how far the traffic reaches. -->
<profiles xmlns="http://www.eprosima.com/XMLSchemas/fastRTPS_Profiles">
  <transport_descriptors>
    <transport_descriptor>
      <transport_id>large_messages</transport_id>
      <type>SHM</type>
      <segment_size>16777216</segment_size>
    </transport_descriptor>
  </transport_descriptors>
  <participant profile_name="large_messages" is_default_profile="true">
    <rtps>
      <userTransports>
        <transport_id>large_messages</transport_id>
      </userTransports>
    </rtps>
  </participant>
</profiles>
